apiVersion: aicr.run/v1beta1
kind: RecipeMixin
metadata: {name: node-topology}
spec:
  componentRefs:
    - name: nfd
      overrides: {topologyUpdater: {enable: true}}
