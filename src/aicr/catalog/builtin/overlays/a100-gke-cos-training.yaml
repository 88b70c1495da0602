apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: a100-gke-cos-training}
spec:
  base: gke-cos-training
  criteria: {service: gke, accelerator: a100, os: cos, intent: training}
