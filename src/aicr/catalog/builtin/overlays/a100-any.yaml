apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: a100-any}
spec:
  criteria: {accelerator: a100}
