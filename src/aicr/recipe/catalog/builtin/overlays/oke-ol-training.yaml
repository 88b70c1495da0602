apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: oke-ol-training}
spec:
  base: oke-ol
  criteria: {service: oke, os: ol, intent: training}
