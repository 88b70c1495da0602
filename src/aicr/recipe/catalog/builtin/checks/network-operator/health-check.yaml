apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: network-operator-health-check}
spec:
  timeouts: {assert: 5m}
  steps:
    - name: crds-are-established
      try:
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: nicclusterpolicies.mellanox.com}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
    - name: workloads-are-ready
      try:
        - assert:
            resource:
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: network-operator}
              ((status.availableReplicas || `0`) > `0`): true
              (status.updatedReplicas == status.replicas): true
              (status.observedGeneration == metadata.generation): true
    # Not every recipe attaches a policy.
    - name: no-policy-is-unready
      try:
        - error:
            resource:
              apiVersion: mellanox.com/v1alpha1
              kind: NicClusterPolicy
              (status.state != 'ready'): true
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
