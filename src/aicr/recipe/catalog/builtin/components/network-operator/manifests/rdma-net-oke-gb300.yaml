apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata:
  name: rdma-net
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/part-of: aicr}
  annotations: {k8s.v1.cni.cncf.io/resourceName: nvidia.com/mlnxnics}
spec:
  # The SR-IOV plugin cannot handle these NICs' switchdev mode. Addresses come by IPv6 SLAAC.
  config: '{"cniVersion": "0.3.1", "name": "rdma-net", "type": "host-device", "ipam": {}}'
