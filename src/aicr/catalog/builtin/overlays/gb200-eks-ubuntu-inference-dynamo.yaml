apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb200-eks-ubuntu-inference-dynamo}
spec:
  base: gb200-eks-ubuntu-inference
  criteria: {service: eks, accelerator: gb200, os: ubuntu, intent: inference, platform: dynamo}
  mixins: [platform-dynamo]
