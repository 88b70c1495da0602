apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: h100-eks-ubuntu-inference-dynamo}
spec:
  base: h100-eks-ubuntu-inference
  criteria: {service: eks, accelerator: h100, os: ubuntu, intent: inference, platform: dynamo}
  mixins: [platform-dynamo]
