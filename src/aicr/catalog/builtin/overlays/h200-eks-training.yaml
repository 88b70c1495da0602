apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: h200-eks-training}
spec:
  base: eks-training
  criteria: {service: eks, accelerator: h200, intent: training}
