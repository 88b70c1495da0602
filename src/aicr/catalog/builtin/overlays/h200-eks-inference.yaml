apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: h200-eks-inference}
spec:
  base: eks-inference
  criteria: {service: eks, accelerator: h200, intent: inference}
