apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb300-any}
spec:
  criteria: {accelerator: gb300}
