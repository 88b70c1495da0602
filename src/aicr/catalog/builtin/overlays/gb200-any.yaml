apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb200-any}
spec:
  criteria: {accelerator: gb200}
