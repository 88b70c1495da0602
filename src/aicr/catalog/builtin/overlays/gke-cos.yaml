apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gke-cos}
spec:
  criteria: {service: gke, os: cos}
