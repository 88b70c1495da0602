apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb200-gke-cos-inference}
spec:
  base: gke-cos-inference
  criteria: {service: gke, accelerator: gb200, os: cos, intent: inference}
