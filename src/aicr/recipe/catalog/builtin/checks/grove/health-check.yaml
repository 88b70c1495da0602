apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: grove-health-check}
spec:
  timeouts: {assert: 5m}
  steps:
    - name: crds-are-established
      try:
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: podcliquesets.grove.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: podcliques.grove.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: podcliquescalinggroups.grove.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: clustertopologybindings.grove.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: podgangs.scheduler.grove.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
    - name: workloads-are-ready
      try:
        - assert:
            resource:
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: grove-operator}
              ((status.availableReplicas || `0`) > `0`): true
              (status.updatedReplicas == status.replicas): true
              (status.observedGeneration == metadata.generation): true
    - name: no-pod-is-stuck
      try:
        - error:
            resource:
              apiVersion: v1
              kind: Pod
              metadata: {labels: {app.kubernetes.io/name: grove-operator}}
              ? >-
                (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                "CreateContainerConfigError"]`, @)]) > `0`)
              : true
