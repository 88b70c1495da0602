fullnameOverride: agentgateway
inferenceExtension: {enabled: true}
rbac:
  # The controller can run a Gateway only in these namespaces. Routes may be anywhere.
  gatewayNamespaces: [agentgateway-system]
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {cpu: 500m, memory: 256Mi}
# Read by manifests/inference-gateway.yaml. When empty, the bundle gets the private ranges.
allowedSourceRanges: []
