apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb300-eks-inference}
spec:
  base: eks-inference
  criteria: {service: eks, accelerator: gb300, intent: inference}
