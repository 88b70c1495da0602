apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb300-gke-cos-training}
spec:
  base: gke-cos-training
  criteria: {service: gke, accelerator: gb300, os: cos, intent: training}
