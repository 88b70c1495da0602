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
