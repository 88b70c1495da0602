fullnameOverride: kubeflow-trainer
manager:
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 500m, memory: 512Mi}
# The chart's own runtimes stay off: they would reach the API server before their webhook is up.
