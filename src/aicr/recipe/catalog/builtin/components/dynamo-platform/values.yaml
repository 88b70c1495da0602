global:
  # Both are components of their own.
  grove: {enabled: true, install: false}
  kai-scheduler: {enabled: true, install: false}
  etcd: {install: false}
  nats: {install: false}
dynamo-operator:
  discoveryBackend: kubernetes
  upgradeCRD: true
  dynamo:
    metrics:
      prometheusEndpoint: http://kube-prometheus-prometheus.monitoring.svc.cluster.local:9090
