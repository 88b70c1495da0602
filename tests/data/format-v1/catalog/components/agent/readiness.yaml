apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: agent}
spec:
  steps:
    - name: ready
      try:
        - assert:
            resource:
              apiVersion: v1
              kind: ConfigMap
              metadata: {name: agent}
              data: {ready: "yes"}
