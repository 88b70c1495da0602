{{- $values := index .Values "gpu-agent" }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gpu-agent
spec:
  selector:
    matchLabels: {app: gpu-agent}
  template:
    metadata:
      labels: {app: gpu-agent}
    spec:
      nodeSelector: {{ toJson ($values.nodeSelector | default dict) }}
      tolerations: {{ toJson ($values.tolerations | default list) }}
      containers:
        - name: agent
          image: registry.example.com/gpu-agent:1.0.0  # no digest: there is no such image
