{{- $values := index .Values "metrics-store" }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: metrics-store
spec:
  selector:
    matchLabels: {app: metrics-store}
  template:
    metadata:
      labels: {app: metrics-store}
    spec:
      nodeSelector: {{ toJson ($values.nodeSelector | default dict) }}
      containers:
        - name: store
          image: registry.example.com/metrics-store:1.0.0  # no digest: there is no such image
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        {{- with dig "storage" "className" "" $values }}
        storageClassName: {{ quote . }}
        {{- end }}
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
