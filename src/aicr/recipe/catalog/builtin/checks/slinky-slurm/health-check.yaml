apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: slinky-slurm-health-check}
spec:
  timeouts: {assert: 10m}
  steps:
    - name: cluster-is-declared
      try:
        - assert:
            resource:
              apiVersion: slinky.slurm.net/v1beta1
              kind: Controller
              metadata: {name: slinky-slurm}
        - assert:
            resource:
              apiVersion: slinky.slurm.net/v1beta1
              kind: RestApi
              metadata: {name: slinky-slurm}
        - assert:
            resource:
              apiVersion: slinky.slurm.net/v1beta1
              kind: LoginSet
              metadata: {name: slinky-slurm-login-slinky}
    - name: workloads-are-ready
      try:
        - assert:
            resource:
              apiVersion: apps/v1
              kind: StatefulSet
              metadata: {name: slinky-slurm-controller}
              ((status.availableReplicas || `0`) > `0`): true
              (status.updatedReplicas == status.replicas): true
              (status.observedGeneration == metadata.generation): true
        - assert:
            resource:
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: slinky-slurm-login-slinky}
              ((status.availableReplicas || `0`) > `0`): true
              (status.updatedReplicas == status.replicas): true
              (status.observedGeneration == metadata.generation): true
        - assert:
            resource:
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: slinky-slurm-restapi}
              ((status.availableReplicas || `0`) > `0`): true
              (status.updatedReplicas == status.replicas): true
              (status.observedGeneration == metadata.generation): true
        # Old workers are no fault: each is replaced only once its Slurm jobs have ended.
        - assert:
            resource:
              apiVersion: slinky.slurm.net/v1beta1
              kind: NodeSet
              metadata: {name: slinky-slurm-worker-slinky}
              ((status.availableReplicas || `0`) > `0`): true
              (status.observedGeneration == metadata.generation): true
        # This one exists only with accounting on.
        - error:
            resource:
              apiVersion: apps/v1
              kind: StatefulSet
              metadata: {name: slinky-slurm-accounting}
              ((status.availableReplicas || `0`) == `0`): true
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
