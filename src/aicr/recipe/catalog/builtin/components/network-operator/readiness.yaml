apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: network-operator-readiness
  annotations: {aicr.run/gate-needs-kind: NicClusterPolicy}
spec:
  timeouts: {assert: 30s}
  steps:
    # The chart renders no policy: this can pass only where a recipe attaches one.
    - name: every-policy-is-ready
      try:
        - rolledOut:
            resource: {apiVersion: mellanox.com/v1alpha1, kind: NicClusterPolicy}
