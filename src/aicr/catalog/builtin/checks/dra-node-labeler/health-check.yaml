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
