apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: gke-nccl-tcpxo-health-check}
spec:
  timeouts: {assert: 5m}
  steps:
    - name: workloads-are-ready
      try:
        - assert:
            resource:
              apiVersion: apps/v1
              kind: DaemonSet
              # The label keeps a copy that was applied by hand from passing.
              metadata: {name: nccl-tcpxo-installer, labels: {app.kubernetes.io/part-of: aicr}}
              ((status.desiredNumberScheduled || `0`) > `0`): true
              (status.numberReady == status.desiredNumberScheduled): true
              (status.updatedNumberScheduled == status.desiredNumberScheduled): true
              (status.observedGeneration == metadata.generation): true
        - assert:
            resource:
              apiVersion: apps/v1
              kind: DaemonSet
              metadata: {name: device-injector, labels: {app.kubernetes.io/part-of: aicr}}
              ((status.desiredNumberScheduled || `0`) > `0`): true
              (status.numberReady == status.desiredNumberScheduled): true
              (status.updatedNumberScheduled == status.desiredNumberScheduled): true
              (status.observedGeneration == metadata.generation): true
