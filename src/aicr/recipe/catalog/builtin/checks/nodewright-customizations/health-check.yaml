apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: nodewright-customizations-health-check}
spec:
  timeouts: {assert: 5m}
  steps:
    # Unlike the gate, this does not take it for done that no node is selected.
    - name: tuning-is-complete
      try:
        - assert:
            resource:
              apiVersion: nodewright.nvidia.com/v1alpha1
              kind: NodeWright
              status: {status: complete}
              (status.completeNodes != '0/0'): true
        - error:
            resource:
              apiVersion: nodewright.nvidia.com/v1alpha1
              kind: NodeWright
              metadata: {name: tuning}
              (status.status != 'complete' || status.completeNodes == '0/0'): true
