# Keys in the values.yaml of earlier releases of the chart, which the pinned one does not read.
removed:
  enableNodeFeatureApi:
  gc.metricsPort: gc.port serves both metrics and health
  master.crdController:
  master.featureApi:
  master.featureRulesController:
  master.healthPort: master.port serves both metrics and health
  master.livenessProbe.grpc:
  master.metricsPort: master.port serves both metrics and health
  master.readinessProbe.grpc:
  master.resourceLabels:
  master.service:
  master.startupProbe.grpc:
  tls:
  topologyGC: its settings are under gc
  topologyUpdater.healthPort: topologyUpdater.port serves both metrics and health
  topologyUpdater.livenessProbe.grpc:
  topologyUpdater.metricsPort: topologyUpdater.port serves both metrics and health
  topologyUpdater.readinessProbe.grpc:
  worker.healthPort: worker.port serves both metrics and health
  worker.livenessProbe.grpc:
  worker.metricsPort: worker.port serves both metrics and health
  worker.readinessProbe.grpc:
