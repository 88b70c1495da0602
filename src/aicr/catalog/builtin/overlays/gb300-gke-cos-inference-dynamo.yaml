apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb300-gke-cos-inference-dynamo}
spec:
  base: gb300-gke-cos-inference
  criteria: {service: gke, accelerator: gb300, os: cos, intent: inference, platform: dynamo}
  mixins: [platform-dynamo]
