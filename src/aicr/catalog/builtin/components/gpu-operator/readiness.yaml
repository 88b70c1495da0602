apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: gpu-operator-readiness}
spec:
  timeouts: {assert: 30s}
  steps:
    # The operator acts on one policy and marks any other as ignored.
    - name: a-policy-is-ready
      try:
        - assert:
            resource:
              apiVersion: nvidia.com/v1
              kind: ClusterPolicy
              status: {state: ready}
