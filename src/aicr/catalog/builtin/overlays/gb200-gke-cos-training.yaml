apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb200-gke-cos-training}
spec:
  base: gke-cos-training
  criteria: {service: gke, accelerator: gb200, os: cos, intent: training}
