apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb300-eks-ubuntu-inference-dynamo}
spec:
  base: gb300-eks-ubuntu-inference
  criteria: {service: eks, accelerator: gb300, os: ubuntu, intent: inference, platform: dynamo}
  mixins: [platform-dynamo]
