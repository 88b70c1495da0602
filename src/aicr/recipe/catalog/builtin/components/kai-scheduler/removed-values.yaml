# Keys in the values.yaml of earlier releases of the chart, which the pinned one does not read.
removed:
  admission.additionalArgs:
  binder.additionalArgs:
  binder.cdi:
  binder.certSecretName:
  binder.ports.probePort:
  binder.ports.webhookPort:
  binder.replicas:
  nodescaleadjuster.additionalArgs:
  podgroupcontroller.additionalArgs:
  podgrouper.additionalArgs:
  podgrouper.args:
  queuecontroller.additionalArgs:
  scheduler.additionalArgs:
  webhookmanager:
