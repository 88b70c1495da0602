apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb200-oke-training}
spec:
  base: oke-ol-training
  criteria: {service: oke, accelerator: gb200, os: ol, intent: training}
