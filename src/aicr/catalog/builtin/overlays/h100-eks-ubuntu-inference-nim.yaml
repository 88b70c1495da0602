apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: h100-eks-ubuntu-inference-nim}
spec:
  base: h100-eks-ubuntu-inference
  criteria: {service: eks, accelerator: h100, os: ubuntu, intent: inference, platform: nim}
  mixins: [platform-nim]
