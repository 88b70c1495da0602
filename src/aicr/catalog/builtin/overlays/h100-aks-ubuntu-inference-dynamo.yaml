apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: h100-aks-ubuntu-inference-dynamo}
spec:
  base: h100-aks-ubuntu-inference
  criteria: {service: aks, accelerator: h100, os: ubuntu, intent: inference, platform: dynamo}
  mixins: [platform-dynamo]
