apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: gke-gb200-rdma-health-check}
spec:
  timeouts: {assert: 5m}
  steps:
    # They are made with the cluster, not by the bundle.
    - name: networks-are-ready
      try:
        - assert:
            resource:
              apiVersion: networking.gke.io/v1
              kind: GKENetworkParamSet
              metadata: {name: gvnic-1}
              spec: {deviceMode: NetDevice}
              (status.conditions[?type == 'Ready'].status): ["True"]
        - assert:
            resource:
              apiVersion: networking.gke.io/v1
              kind: Network
              metadata: {name: gvnic-1}
              spec: {type: Device, parametersRef: {kind: GKENetworkParamSet, name: gvnic-1}}
              (status.conditions[?type == 'Ready' || type == 'ParamsReady'].status): ["True", "True"]
        - assert:
            resource:
              apiVersion: networking.gke.io/v1
              kind: GKENetworkParamSet
              metadata: {name: rdma-0}
              spec: {deviceMode: RDMA}
              (status.conditions[?type == 'Ready'].status): ["True"]
        - assert:
            resource:
              apiVersion: networking.gke.io/v1
              kind: Network
              metadata: {name: rdma-0}
              spec: {type: Device, parametersRef: {kind: GKENetworkParamSet, name: rdma-0}}
              (status.conditions[?type == 'Ready' || type == 'ParamsReady'].status): ["True", "True"]
        - assert:
            resource:
              apiVersion: networking.gke.io/v1
              kind: GKENetworkParamSet
              metadata: {name: rdma-1}
              spec: {deviceMode: RDMA}
              (status.conditions[?type == 'Ready'].status): ["True"]
        - assert:
            resource:
              apiVersion: networking.gke.io/v1
              kind: Network
              metadata: {name: rdma-1}
              spec: {type: Device, parametersRef: {kind: GKENetworkParamSet, name: rdma-1}}
              (status.conditions[?type == 'Ready' || type == 'ParamsReady'].status): ["True", "True"]
        - assert:
            resource:
              apiVersion: networking.gke.io/v1
              kind: GKENetworkParamSet
              metadata: {name: rdma-2}
              spec: {deviceMode: RDMA}
              (status.conditions[?type == 'Ready'].status): ["True"]
        - assert:
            resource:
              apiVersion: networking.gke.io/v1
              kind: Network
              metadata: {name: rdma-2}
              spec: {type: Device, parametersRef: {kind: GKENetworkParamSet, name: rdma-2}}
              (status.conditions[?type == 'Ready' || type == 'ParamsReady'].status): ["True", "True"]
        - assert:
            resource:
              apiVersion: networking.gke.io/v1
              kind: GKENetworkParamSet
              metadata: {name: rdma-3}
              spec: {deviceMode: RDMA}
              (status.conditions[?type == 'Ready'].status): ["True"]
        - assert:
            resource:
              apiVersion: networking.gke.io/v1
              kind: Network
              metadata: {name: rdma-3}
              spec: {type: Device, parametersRef: {kind: GKENetworkParamSet, name: rdma-3}}
              (status.conditions[?type == 'Ready' || type == 'ParamsReady'].status): ["True", "True"]
    - name: installer-is-ready
      try:
        - assert:
            resource:
              apiVersion: apps/v1
              kind: DaemonSet
              # The label keeps a copy that was applied by hand from passing.
              metadata: {name: nccl-rdma-installer, labels: {app.kubernetes.io/part-of: aicr}}
              ((status.desiredNumberScheduled || `0`) > `0`): true
              (status.numberReady == status.desiredNumberScheduled): true
              (status.updatedNumberScheduled == status.desiredNumberScheduled): true
              (status.observedGeneration == metadata.generation): true
