apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb200-oke-inference}
spec:
  base: oke-ol-inference
  criteria: {service: oke, accelerator: gb200, os: ol, intent: inference}
