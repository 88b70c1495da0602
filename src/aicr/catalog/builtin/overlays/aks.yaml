apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: aks}
spec:
  criteria: {service: aks}
