# prometheus-adapter's URL and the health check rely on these names.
fullnameOverride: kube-prometheus
kube-state-metrics: {fullnameOverride: kube-state-metrics}
prometheus-node-exporter:
  fullnameOverride: prometheus-node-exporter
  # The chart's own default misses NoExecute taints.
  tolerations: [{operator: Exists}]
# They come from prometheus-operator-crds, which can upgrade them.
crds: {enabled: false}
prometheus:
  prometheusSpec:
    # Otherwise only this release's ServiceMonitors are scraped, and not the DCGM exporter's.
    serviceMonitorSelectorNilUsesHelmValues: false
    retention: 15d
    # Each service sets storageSpec. An emptyDir set here would win over a claim, and nulling it
    # leaves a null in the Prometheus object, which server-side apply (Helm 4) refuses.
    resources:
      requests: {cpu: 500m, memory: 1Gi}
      limits: {cpu: 2, memory: 2Gi}
alertmanager:
  alertmanagerSpec:
    resources:
      requests: {cpu: 100m, memory: 128Mi}
      limits: {cpu: 500m, memory: 512Mi}
# With no adminPassword, the chart generates one into the Secret "grafana".
grafana:
  fullnameOverride: grafana
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {cpu: 500m, memory: 512Mi}
