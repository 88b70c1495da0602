apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: a100-eks-training}
spec:
  base: eks-training
  criteria: {service: eks, accelerator: a100, intent: training}
