apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: a100-aks-training}
spec:
  base: aks-training
  criteria: {service: aks, accelerator: a100, intent: training}
