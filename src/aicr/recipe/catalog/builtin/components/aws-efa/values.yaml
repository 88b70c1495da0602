fullnameOverride: aws-efa-k8s-device-plugin
image:
  # ECR hosts are regional: set your region's to avoid pulling from us-west-2.
  repository: 602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/aws-efa-k8s-device-plugin
  tag: "v0.5.20"
# GPU nodes only, in place of the chart's list of every instance type that can have EFA.
supportedInstanceLabels:
  keys: [nvidia.com/gpu.present]
  values: ["true"]
