apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: h100-eks-inference}
spec:
  base: eks-inference
  criteria: {service: eks, accelerator: h100, intent: inference}
