apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: oke-ol}
spec:
  criteria: {service: oke, os: ol}
