apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: h200-any}
spec:
  criteria: {accelerator: h200}
