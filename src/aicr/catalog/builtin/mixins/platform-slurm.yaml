apiVersion: aicr.run/v1beta1
kind: RecipeMixin
metadata: {name: platform-slurm}
spec: {}
