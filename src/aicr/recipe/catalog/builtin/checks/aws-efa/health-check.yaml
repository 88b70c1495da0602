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
