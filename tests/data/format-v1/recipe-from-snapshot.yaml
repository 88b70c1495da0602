apiVersion: aicr.run/v1
componentRefs:
  - chart: aws-ebs-csi-driver
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: aws-ebs-csi-driver-health-check}
      spec:
        timeouts: {assert: 5m}
        steps:
          - name: workloads-are-ready
            try:
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: Deployment
                    metadata: {name: ebs-csi-controller}
                    ((status.availableReplicas || `0`) > `0`): true
                    (status.updatedReplicas == status.replicas): true
                    (status.observedGeneration == metadata.generation): true
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: DaemonSet
                    metadata: {name: ebs-csi-node}
                    ((status.desiredNumberScheduled || `0`) > `0`): true
                    (status.numberReady == status.desiredNumberScheduled): true
                    (status.updatedNumberScheduled == status.desiredNumberScheduled): true
                    (status.observedGeneration == metadata.generation): true
          - name: no-pod-is-stuck
            try:
              - error:
                  resource:
                    apiVersion: v1
                    kind: Pod
                    metadata: {labels: {app.kubernetes.io/name: aws-ebs-csi-driver}}
                    ? >-
                      (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                      || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                      | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                      "CreateContainerConfigError"]`, @)]) > `0`)
                    : true
    name: aws-ebs-csi-driver
    namespace: kube-system
    source: https://kubernetes-sigs.github.io/aws-ebs-csi-driver
    type: Helm
    valuesFile: components/aws-ebs-csi-driver/values.yaml
    version: "2.59.0"
  - chart: aws-efa-k8s-device-plugin
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: aws-efa-health-check}
      spec:
        timeouts: {assert: 5m}
        steps:
          - name: workloads-are-ready
            try:
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: DaemonSet
                    metadata: {name: aws-efa-k8s-device-plugin}
                    ((status.desiredNumberScheduled || `0`) > `0`): true
                    (status.numberReady == status.desiredNumberScheduled): true
                    (status.updatedNumberScheduled == status.desiredNumberScheduled): true
                    (status.observedGeneration == metadata.generation): true
          - name: no-pod-is-stuck
            try:
              - error:
                  resource:
                    apiVersion: v1
                    kind: Pod
                    metadata: {labels: {name: aws-efa-k8s-device-plugin}}
                    ? >-
                      (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                      || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                      | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                      "CreateContainerConfigError"]`, @)]) > `0`)
                    : true
    name: aws-efa
    namespace: kube-system
    source: https://aws.github.io/eks-charts
    type: Helm
    valuesFile: components/aws-efa/values.yaml
    version: v0.5.29
  - chart: cert-manager
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: cert-manager-health-check}
      spec:
        timeouts: {assert: 5m}
        steps:
          - name: crds-are-established
            try:
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: certificates.cert-manager.io}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: issuers.cert-manager.io}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: clusterissuers.cert-manager.io}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
          - name: workloads-are-ready
            try:
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: Deployment
                    metadata: {name: cert-manager}
                    ((status.availableReplicas || `0`) > `0`): true
                    (status.updatedReplicas == status.replicas): true
                    (status.observedGeneration == metadata.generation): true
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: Deployment
                    metadata: {name: cert-manager-cainjector}
                    ((status.availableReplicas || `0`) > `0`): true
                    (status.updatedReplicas == status.replicas): true
                    (status.observedGeneration == metadata.generation): true
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: Deployment
                    metadata: {name: cert-manager-webhook}
                    ((status.availableReplicas || `0`) > `0`): true
                    (status.updatedReplicas == status.replicas): true
                    (status.observedGeneration == metadata.generation): true
    name: cert-manager
    namespace: cert-manager
    source: https://charts.jetstack.io
    type: Helm
    valuesFile: components/cert-manager/values.yaml
    version: v1.20.2
  - dependencyRefs:
      - gpu-operator
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: dra-node-labeler-health-check}
      spec:
        timeouts: {assert: 5m}
        steps:
          - name: workloads-are-ready
            try:
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: DaemonSet
                    metadata: {name: dra-node-labeler}
                    ((status.desiredNumberScheduled || `0`) > `0`): true
                    (status.numberReady == status.desiredNumberScheduled): true
                    (status.updatedNumberScheduled == status.desiredNumberScheduled): true
                    (status.observedGeneration == metadata.generation): true
          - name: a-labeler-runs-without-restarts
            try:
              - assert:
                  resource:
                    apiVersion: v1
                    kind: Pod
                    metadata: {labels: {app: dra-node-labeler}}
                    status: {phase: Running}
                    (status.containerStatuses[0].restartCount == `0`): true
    manifestFiles:
      - components/dra-node-labeler/manifests/dra-node-labeler.yaml
    name: dra-node-labeler
    namespace: gpu-operator
    source: ""
    type: Helm
    valuesFile: components/dra-node-labeler/values.yaml
  - chart: gpu-operator
    dependencyRefs:
      - nfd
      - cert-manager
      - kube-prometheus-stack
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: gpu-operator-health-check}
      spec:
        timeouts: {assert: 5m}
        steps:
          - name: crds-are-established
            try:
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: clusterpolicies.nvidia.com}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
          - name: workloads-are-ready
            try:
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: Deployment
                    metadata: {name: gpu-operator}
                    ((status.availableReplicas || `0`) > `0`): true
                    (status.updatedReplicas == status.replicas): true
                    (status.observedGeneration == metadata.generation): true
          - name: policy-is-ready
            try:
              - assert:
                  resource:
                    apiVersion: nvidia.com/v1
                    kind: ClusterPolicy
                    metadata: {name: cluster-policy}
                    status: {state: ready}
          # Only on AKS, where the node image brings the toolkit.
          - name: hardening-covers-its-nodes
            try:
              - error:
                  resource:
                    apiVersion: apps/v1
                    kind: DaemonSet
                    metadata: {name: nvidia-toolkit-hardening}
                    ? >-
                      ((status.desiredNumberScheduled || `0`) == `0`
                      || status.numberReady != status.desiredNumberScheduled
                      || status.updatedNumberScheduled != status.desiredNumberScheduled
                      || status.observedGeneration != metadata.generation)
                    : true
          - name: no-pod-is-stuck
            try:
              - error:
                  resource:
                    apiVersion: v1
                    kind: Pod
                    ? >-
                      (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                      || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                      | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                      "CreateContainerConfigError"]`, @)]) > `0`)
                    : true
    name: gpu-operator
    namespace: gpu-operator
    source: https://helm.ngc.nvidia.com/nvidia
    type: Helm
    valuesFile: components/gpu-operator/values-eks-training.yaml
    version: v26.7.0
  - chart: k8s-ephemeral-storage-metrics
    dependencyRefs:
      - kube-prometheus-stack
      - prometheus-operator-crds
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: k8s-ephemeral-storage-metrics-health-check}
      spec:
        timeouts: {assert: 5m}
        steps:
          - name: workloads-are-ready
            try:
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: Deployment
                    metadata: {name: k8s-ephemeral-storage-metrics}
                    ((status.availableReplicas || `0`) > `0`): true
                    (status.updatedReplicas == status.replicas): true
                    (status.observedGeneration == metadata.generation): true
          - name: no-pod-is-stuck
            try:
              - error:
                  resource:
                    apiVersion: v1
                    kind: Pod
                    metadata: {labels: {app.kubernetes.io/name: k8s-ephemeral-storage-metrics}}
                    ? >-
                      (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                      || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                      | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                      "CreateContainerConfigError"]`, @)]) > `0`)
                    : true
    name: k8s-ephemeral-storage-metrics
    namespace: monitoring
    source: https://jmcgrath207.github.io/k8s-ephemeral-storage-metrics/chart
    type: Helm
    valuesFile: components/k8s-ephemeral-storage-metrics/values.yaml
    version: "1.19.2"
  - chart: kai-scheduler
    dependencyRefs:
      - gpu-operator
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: kai-scheduler-health-check}
      spec:
        timeouts: {assert: 5m}
        steps:
          - name: workloads-are-ready
            try:
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: Deployment
                    metadata: {name: kai-operator}
                    ((status.availableReplicas || `0`) > `0`): true
                    (status.updatedReplicas == status.replicas): true
                    (status.observedGeneration == metadata.generation): true
          - name: no-pod-is-stuck
            try:
              - error:
                  resource:
                    apiVersion: v1
                    kind: Pod
                    ? >-
                      (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                      || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                      | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                      "CreateContainerConfigError"]`, @)]) > `0`)
                    : true
    name: kai-scheduler
    namespace: kai-scheduler
    source: oci://ghcr.io/kai-scheduler/kai-scheduler
    type: Helm
    valuesFile: components/kai-scheduler/values.yaml
    version: v0.16.9
  - chart: kube-prometheus-stack
    dependencyRefs:
      - prometheus-operator-crds
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: kube-prometheus-stack-health-check}
      spec:
        timeouts: {assert: 5m}
        steps:
          - name: workloads-are-ready
            try:
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: Deployment
                    metadata: {name: kube-prometheus-operator}
                    ((status.availableReplicas || `0`) > `0`): true
                    (status.updatedReplicas == status.replicas): true
                    (status.observedGeneration == metadata.generation): true
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: StatefulSet
                    metadata: {name: prometheus-kube-prometheus-prometheus}
                    ((status.readyReplicas || `0`) > `0`): true
                    (status.readyReplicas == spec.replicas): true
                    (status.observedGeneration == metadata.generation): true
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: StatefulSet
                    metadata: {name: alertmanager-kube-prometheus-alertmanager}
                    ((status.readyReplicas || `0`) > `0`): true
                    (status.readyReplicas == spec.replicas): true
                    (status.observedGeneration == metadata.generation): true
          - name: servers-are-available
            try:
              - assert:
                  resource:
                    apiVersion: monitoring.coreos.com/v1
                    kind: Prometheus
                    metadata: {name: kube-prometheus-prometheus}
                    ((status.conditions[?type == 'Available'].status | [0]) == 'True'): true
              - assert:
                  resource:
                    apiVersion: monitoring.coreos.com/v1
                    kind: Alertmanager
                    metadata: {name: kube-prometheus-alertmanager}
                    ((status.conditions[?type == 'Available'].status | [0]) == 'True'): true
          - name: no-pod-is-stuck
            try:
              - error:
                  resource:
                    apiVersion: v1
                    kind: Pod
                    metadata: {labels: {app.kubernetes.io/instance: kube-prometheus-stack}}
                    ? >-
                      (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                      || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                      | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                      "CreateContainerConfigError"]`, @)]) > `0`)
                    : true
    name: kube-prometheus-stack
    namespace: monitoring
    overrides:
      prometheus:
        prometheusSpec:
          storageSpec:
            volumeClaimTemplate:
              spec:
                accessModes:
                  - ReadWriteOnce
                resources:
                  requests:
                    storage: "50Gi"
    source: https://prometheus-community.github.io/helm-charts
    type: Helm
    valuesFile: components/kube-prometheus-stack/values.yaml
    version: "84.4.0"
  - chart: node-feature-discovery
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: nfd-health-check}
      spec:
        timeouts: {assert: 5m}
        steps:
          - name: workloads-are-ready
            try:
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: Deployment
                    metadata: {name: nfd-node-feature-discovery-master}
                    ((status.availableReplicas || `0`) > `0`): true
                    (status.updatedReplicas == status.replicas): true
                    (status.observedGeneration == metadata.generation): true
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: Deployment
                    metadata: {name: nfd-node-feature-discovery-gc}
                    ((status.availableReplicas || `0`) > `0`): true
                    (status.updatedReplicas == status.replicas): true
                    (status.observedGeneration == metadata.generation): true
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: DaemonSet
                    metadata: {name: nfd-node-feature-discovery-worker}
                    ((status.desiredNumberScheduled || `0`) > `0`): true
                    (status.numberReady == status.desiredNumberScheduled): true
                    (status.updatedNumberScheduled == status.desiredNumberScheduled): true
                    (status.observedGeneration == metadata.generation): true
          - name: no-pod-is-stuck
            try:
              - error:
                  resource:
                    apiVersion: v1
                    kind: Pod
                    ? >-
                      (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                      || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                      | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                      "CreateContainerConfigError"]`, @)]) > `0`)
                    : true
    name: nfd
    namespace: node-feature-discovery
    source: https://kubernetes-sigs.github.io/node-feature-discovery/charts
    type: Helm
    valuesFile: components/nfd/values.yaml
    version: "0.19.0"
  - chart: nodewright
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: nodewright-operator-health-check}
      spec:
        timeouts: {assert: 5m}
        steps:
          - name: crds-are-established
            try:
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: skyhooks.skyhook.nvidia.com}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: nodewrights.nodewright.nvidia.com}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
          - name: workloads-are-ready
            try:
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: Deployment
                    metadata: {name: skyhook-operator-controller-manager}
                    ((status.availableReplicas || `0`) > `0`): true
                    (status.updatedReplicas == status.replicas): true
                    (status.observedGeneration == metadata.generation): true
          # Package pods share the namespace, and failed attempts are kept for a day.
          - name: no-pod-is-stuck
            try:
              - error:
                  resource:
                    apiVersion: v1
                    kind: Pod
                    metadata: {labels: {app: skyhook-operator-controller-manager}}
                    ? >-
                      (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                      || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                      | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                      "CreateContainerConfigError"]`, @)]) > `0`)
                    : true
    name: nodewright-operator
    namespace: nodewright
    source: oci://ghcr.io/nvidia/nodewright/charts
    type: Helm
    valuesFile: components/nodewright-operator/values.yaml
    version: v0.19.0
  - chart: dra-driver-nvidia-gpu
    dependencyRefs:
      - gpu-operator
      - dra-node-labeler
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: nvidia-dra-driver-gpu-health-check}
      spec:
        timeouts: {assert: 5m}
        steps:
          - name: workloads-are-ready
            try:
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: DaemonSet
                    metadata: {name: nvidia-dra-driver-gpu-kubelet-plugin}
                    ((status.desiredNumberScheduled || `0`) > `0`): true
                    (status.numberReady == status.desiredNumberScheduled): true
                    (status.updatedNumberScheduled == status.desiredNumberScheduled): true
                    (status.observedGeneration == metadata.generation): true
          - name: no-pod-is-stuck
            try:
              - error:
                  resource:
                    apiVersion: v1
                    kind: Pod
                    ? >-
                      (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                      || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                      | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                      "CreateContainerConfigError"]`, @)]) > `0`)
                    : true
    name: nvidia-dra-driver-gpu
    namespace: nvidia-dra-driver
    overrides:
      controller:
        affinity:
          nodeAffinity: null
    source: oci://registry.k8s.io/dra-driver-nvidia/charts
    type: Helm
    valuesFile: components/nvidia-dra-driver-gpu/values.yaml
    version: "0.5.0"
  - chart: nvsentinel
    dependencyRefs:
      - cert-manager
      - gpu-operator
      - prometheus-operator-crds
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: nvsentinel-health-check}
      spec:
        # Short, because a missing driver label does not mend itself.
        timeouts: {assert: 90s}
        steps:
          - name: workloads-are-ready
            try:
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: Deployment
                    metadata: {name: labeler}
                    ((status.availableReplicas || `0`) > `0`): true
                    (status.updatedReplicas == status.replicas): true
                    (status.observedGeneration == metadata.generation): true
          # Either may be switched off. One that wants no pods means that no node has the driver label.
          - name: monitors-cover-their-nodes
            try:
              - error:
                  resource:
                    apiVersion: apps/v1
                    kind: DaemonSet
                    metadata: {name: metadata-collector}
                    ? >-
                      ((status.desiredNumberScheduled || `0`) == `0`
                      || status.numberReady != status.desiredNumberScheduled
                      || status.updatedNumberScheduled != status.desiredNumberScheduled
                      || status.observedGeneration != metadata.generation)
                    : true
              - error:
                  resource:
                    apiVersion: apps/v1
                    kind: DaemonSet
                    metadata: {name: syslog-health-monitor-regular}
                    ? >-
                      ((status.desiredNumberScheduled || `0`) == `0`
                      || status.numberReady != status.desiredNumberScheduled
                      || status.updatedNumberScheduled != status.desiredNumberScheduled
                      || status.observedGeneration != metadata.generation)
                    : true
          - name: no-pod-is-stuck
            try:
              - error:
                  resource:
                    apiVersion: v1
                    kind: Pod
                    ? >-
                      (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                      || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                      | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                      "CreateContainerConfigError"]`, @)]) > `0`)
                    : true
    name: nvsentinel
    namespace: nvsentinel
    source: oci://ghcr.io/nvidia
    type: Helm
    valuesFile: components/nvsentinel/values.yaml
    version: v1.20.0
  - chart: prometheus-adapter
    dependencyRefs:
      - kube-prometheus-stack
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: prometheus-adapter-health-check}
      spec:
        timeouts: {assert: 5m}
        steps:
          - name: workloads-are-ready
            try:
              - assert:
                  resource:
                    apiVersion: apps/v1
                    kind: Deployment
                    metadata: {name: prometheus-adapter}
                    ((status.availableReplicas || `0`) > `0`): true
                    (status.updatedReplicas == status.replicas): true
                    (status.observedGeneration == metadata.generation): true
          - name: no-pod-is-stuck
            try:
              - error:
                  resource:
                    apiVersion: v1
                    kind: Pod
                    metadata: {labels: {app.kubernetes.io/name: prometheus-adapter}}
                    ? >-
                      (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                      || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                      | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                      "CreateContainerConfigError"]`, @)]) > `0`)
                    : true
    name: prometheus-adapter
    namespace: monitoring
    source: https://prometheus-community.github.io/helm-charts
    type: Helm
    valuesFile: components/prometheus-adapter/values.yaml
    version: "5.3.0"
  - chart: prometheus-operator-crds
    healthCheckAsserts: |
      apiVersion: chainsaw.kyverno.io/v1alpha1
      kind: Test
      metadata: {name: prometheus-operator-crds-health-check}
      spec:
        timeouts: {assert: 5m}
        steps:
          - name: crds-are-established
            try:
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: alertmanagers.monitoring.coreos.com}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: alertmanagerconfigs.monitoring.coreos.com}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: podmonitors.monitoring.coreos.com}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: probes.monitoring.coreos.com}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: prometheuses.monitoring.coreos.com}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: prometheusrules.monitoring.coreos.com}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: servicemonitors.monitoring.coreos.com}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
              - assert:
                  resource:
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: thanosrulers.monitoring.coreos.com}
                    ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
    name: prometheus-operator-crds
    namespace: monitoring
    source: https://prometheus-community.github.io/helm-charts
    type: Helm
    valuesFile: components/prometheus-operator-crds/values.yaml
    version: "28.0.1"
constraints:
  - name: K8s.server.version
    value: ">= 1.32"
criteria:
  accelerator: any
  intent: training
  nodes: 1
  os: any
  platform: any
  service: eks
deploymentOrder:
  - aws-ebs-csi-driver
  - aws-efa
  - cert-manager
  - nfd
  - nodewright-operator
  - prometheus-operator-crds
  - kube-prometheus-stack
  - gpu-operator
  - dra-node-labeler
  - k8s-ephemeral-storage-metrics
  - kai-scheduler
  - nvidia-dra-driver-gpu
  - nvsentinel
  - prometheus-adapter
kind: RecipeResult
metadata:
  appliedOverlays:
    - base
    - monitoring-hpa
    - eks
    - eks-training
  mariaDBOperatorState: absent
  version: "0.1.0"
validation:
  conformance:
    checks:
      - platform-health
      - gpu-operator-health
      - dra-support
      - accelerator-metrics
      - ai-service-metrics
