# Keys in the values.yaml of earlier releases of the chart, which the pinned one does not read.
removed:
  cdi.default: cdi.enabled makes CDI the default
  dcgm.hostPort:
  driver.useOpenKernelModules: set driver.kernelModuleType to open or proprietary
  node-feature-discovery.enableNodeFeatureApi:
  operator.defaultRuntime: the operator detects the runtime
  operator.initContainer:
  psp: Kubernetes has no PodSecurityPolicy since 1.25
