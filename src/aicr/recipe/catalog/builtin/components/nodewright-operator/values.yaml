# Keeps the object names of installs made when the chart was called skyhook-operator.
fullnameOverride: skyhook-operator
# controllerManager.manager.resources is unset: once set, the chart ignores --nodes.
# These bound the packages that state no resources of their own.
limitRange:
  defaultRequest: {cpu: 500m, memory: 512Mi}
  default: {cpu: "1", memory: 1Gi}
