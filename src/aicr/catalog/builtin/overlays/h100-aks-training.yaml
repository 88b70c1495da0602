apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: h100-aks-training}
spec:
  base: aks-training
  criteria: {service: aks, accelerator: h100, intent: training}
