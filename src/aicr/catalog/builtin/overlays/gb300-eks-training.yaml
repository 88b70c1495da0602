apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb300-eks-training}
spec:
  base: eks-training
  criteria: {service: eks, accelerator: gb300, intent: training}
