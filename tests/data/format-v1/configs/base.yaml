apiVersion: aicr.run/v1beta1
kind: AICRConfig
shared: true
spec:
  recipe:
    criteria: {service: eks, accelerator: h100, os: ubuntu, intent: training}
  bundle:
    deployment:
      set: ["gpu-operator:driver.version=580.173.02"]
    scheduling:
      systemNodeSelector: {nodeGroup: system}
      acceleratedNodeSelector: {nodeGroup: gpu}
      acceleratedNodeTolerations: ["nvidia.com/gpu:NoSchedule"]
      workloadSelector: {app: training}
      storageClass: ebs-csi-default-sc
