apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: b200-any}
spec:
  criteria: {accelerator: b200}
