apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb200-eks-training}
spec:
  base: eks-training
  criteria: {service: eks, accelerator: gb200, intent: training}
