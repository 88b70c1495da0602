apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: gpu-operator-readiness}
spec:
  timeouts: {assert: 30s}
  steps:
    - name: gpu-nodes-are-ready
      try:
        - rolledOut:
            resource: {apiVersion: nvidia.com/v1, kind: ClusterPolicy}
