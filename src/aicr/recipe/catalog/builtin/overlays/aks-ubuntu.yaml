apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: aks-ubuntu}
spec:
  base: aks
  criteria: {service: aks, os: ubuntu}
  mixins: [os-ubuntu]
