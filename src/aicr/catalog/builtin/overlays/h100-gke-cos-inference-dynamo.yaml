apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: h100-gke-cos-inference-dynamo}
spec:
  base: h100-gke-cos-inference
  criteria: {service: gke, accelerator: h100, os: cos, intent: inference, platform: dynamo}
  mixins: [platform-dynamo]
