apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: h100-gke-cos-training}
spec:
  base: gke-cos-training
  criteria: {service: gke, accelerator: h100, os: cos, intent: training}
