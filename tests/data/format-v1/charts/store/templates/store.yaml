apiVersion: v1
kind: ConfigMap
metadata: {name: store}
data:
  values: {{ toJson .Values | quote }}
