# The chart is called dra-driver-nvidia-gpu; objects and selectors keep the component's name.
nameOverride: nvidia-dra-driver-gpu
fullnameOverride: nvidia-dra-driver-gpu
nvidiaDriverRoot: /run/nvidia/driver
# The device plugin allocates GPUs. DRA serves only compute domains (IMEX).
gpuResourcesEnabledOverride: false
resources:
  gpus: {enabled: false}
  computeDomains: {enabled: true}
# GKE admits the chart's system-node-critical pods only in a namespace with a quota for them.
controller: {priorityClassName: ""}
kubeletPlugin: {priorityClassName: ""}
