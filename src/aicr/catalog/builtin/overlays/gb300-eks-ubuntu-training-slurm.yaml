apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: gb300-eks-ubuntu-training-slurm}
spec:
  base: gb300-eks-ubuntu-training
  criteria: {service: eks, accelerator: gb300, os: ubuntu, intent: training, platform: slurm}
  mixins: [platform-slurm]
