apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: gcp-driver-installer-health-check
  annotations:
    aicr.run/gate-skips-steps: node-needs-a-reboot-or-replacement-to-load-the-pinned-driver
spec:
  timeouts: {assert: 5m}
  steps:
    # The pod of such a node is Ready. Only the install container's last message tells.
    - name: node-needs-a-reboot-or-replacement-to-load-the-pinned-driver
      try:
        - error:
            resource:
              apiVersion: v1
              kind: Pod
              metadata: {labels: {k8s-app: nvidia-driver-installer}}
              (contains(status.initContainerStatuses[?name == 'nvidia-driver-installer'] | [0].state.terminated.message || '', 'needs a reboot or replacement')): true
    # The label turns GKE's install off, and the pool's driver version keeps ours away.
    - name: opted-out-node-needs-a-pool-with-gpu-driver-version-disabled
      try:
        - error:
            resource:
              apiVersion: v1
              kind: Node
              metadata: {labels: {gke-no-default-nvidia-gpu-device-plugin: "true"}}
              (metadata.labels."cloud.google.com/gke-gpu-driver-version" != null): true
    - name: installer-is-ready
      try:
        - assert:
            resource:
              apiVersion: apps/v1
              kind: DaemonSet
              # The label keeps a copy that was applied by hand from passing.
              metadata: {name: nvidia-driver-installer, labels: {app.kubernetes.io/part-of: aicr}}
              ((status.desiredNumberScheduled || `0`) > `0`): true
              (status.numberReady == status.desiredNumberScheduled): true
              (status.updatedNumberScheduled == status.desiredNumberScheduled): true
              (status.observedGeneration == metadata.generation): true
    - name: every-installer-pod-has-reported-its-driver
      try:
        - error:
            resource:
              apiVersion: v1
              kind: Pod
              metadata: {labels: {k8s-app: nvidia-driver-installer}}
              (status.initContainerStatuses[?name == 'nvidia-driver-installer'] | [0].state.terminated.message || ''): ""
