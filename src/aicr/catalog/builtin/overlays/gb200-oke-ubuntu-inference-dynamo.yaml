apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb200-oke-ubuntu-inference-dynamo}
spec:
  base: gb200-oke-ubuntu-inference
  criteria: {service: oke, accelerator: gb200, os: ubuntu, intent: inference, platform: dynamo}
  mixins: [platform-dynamo]
