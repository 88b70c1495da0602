apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb200-gke-cos-inference-dynamo}
spec:
  base: gb200-gke-cos-inference
  criteria: {service: gke, accelerator: gb200, os: cos, intent: inference, platform: dynamo}
  mixins: [platform-dynamo]
