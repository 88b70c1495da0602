apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb200-eks-inference}
spec:
  base: eks-inference
  criteria: {service: eks, accelerator: gb200, intent: inference}
