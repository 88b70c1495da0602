apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: nodewright-customizations-readiness
  annotations: {aicr.run/gate-needs-kind: NodeWright}
spec:
  timeouts: {assert: 30s}
  steps:
    # Tuning can replace the kernel that the driver is built for. With no selected node, as with a
    # pool scaled to zero, the operator reports it complete. It leaves observedGeneration behind
    # when a change gives it no work, so only the stability window rules out a stale status.
    - name: selected-nodes-are-tuned
      try:
        - assert:
            resource:
              apiVersion: nodewright.nvidia.com/v1alpha1
              kind: NodeWright
              status: {status: complete}
        - error:
            resource:
              apiVersion: nodewright.nvidia.com/v1alpha1
              kind: NodeWright
              metadata: {name: tuning}
              (status.status != 'complete'): true
