apiVersion: resource.nvidia.com/v1beta1
kind: ComputeDomain
metadata:
  name: slinky-slurm-imex
  namespace: {{ .Release.Namespace | quote }}
spec:
  # The GPU Operator's copy of the CRD requires the field. With 0, no worker waits for the others.
  numNodes: 0
  channel:
    allocationMode: All
    resourceClaimTemplate: {name: slinky-slurm-imex-channels}
