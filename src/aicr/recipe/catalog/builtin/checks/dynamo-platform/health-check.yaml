apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: dynamo-platform-health-check}
spec:
  timeouts: {assert: 5m}
  steps:
    - name: crds-are-established
      try:
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: dynamographdeployments.nvidia.com}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: dynamocomponentdeployments.nvidia.com}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
    - name: workloads-are-ready
      try:
        - assert:
            resource:
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: dynamo-platform-dynamo-operator-controller-manager}
              ((status.availableReplicas || `0`) > `0`): true
              (status.updatedReplicas == status.replicas): true
              (status.observedGeneration == metadata.generation): true
    - name: no-pod-is-stuck
      try:
        - error:
            resource:
              apiVersion: v1
              kind: Pod
              metadata: {labels: {app.kubernetes.io/name: dynamo-operator}}
              ? >-
                (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                "CreateContainerConfigError"]`, @)]) > `0`)
              : true
