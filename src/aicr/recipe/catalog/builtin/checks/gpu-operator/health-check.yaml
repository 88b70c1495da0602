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
    - name: gpu-nodes-are-ready
      try:
        - rolledOut:
            resource: {apiVersion: nvidia.com/v1, kind: ClusterPolicy}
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
