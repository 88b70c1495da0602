# Keys in the values.yaml of earlier releases of the chart, which the pinned one does not read.
removed:
  deployCR: describe it in a NicClusterPolicy
  docaTelemetryService: describe it in a NicClusterPolicy
  ibKubernetes: describe it in a NicClusterPolicy
  nic-configuration-operator-chart:
  nicConfigurationOperator: describe it in a NicClusterPolicy
  nicFeatureDiscovery: describe it in a NicClusterPolicy
  node-feature-discovery.nodeFeatureRule:
  nvIpam: describe it in a NicClusterPolicy
  nvPeerDriver:
  ofedDriver: describe it in a NicClusterPolicy
  psp: Kubernetes has no PodSecurityPolicy since 1.25
  rdmaSharedDevicePlugin: describe it in a NicClusterPolicy
  secondaryNetwork: describe it in a NicClusterPolicy
  sriov-network-operator.operator.enableAdmissionController: see sriov-network-operator.operator.admissionControllers
  sriovDevicePlugin: describe it in a NicClusterPolicy
  sriovNetworkOperator.configDaemonNodeSelectorExtra:
