# Keys in the values.yaml of earlier releases of the chart, which the pinned one does not read.
removed:
  checkDeprecation:
  crds.upgradeJob.securityContext: see crds.upgradeJob.podSecurityContext
  defaultRules.rules.k8s:
  global.rbac.pspAnnotations: Kubernetes has no PodSecurityPolicy since 1.25
  global.rbac.pspEnabled: Kubernetes has no PodSecurityPolicy since 1.25
  prometheus.podSecurityPolicy: Kubernetes has no PodSecurityPolicy since 1.25
  prometheus.thanosServiceMonitor.scrapeProtocols:
  thanosRuler.thanosRulerSpec.objectStorageConfigFile: see thanosRuler.thanosRulerSpec.objectStorageConfig
  windowsMonitoring.job:
