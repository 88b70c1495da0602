apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: b200-gke-cos-training}
spec:
  base: gke-cos-training
  criteria: {service: gke, accelerator: b200, os: cos, intent: training}
