operator: {fullnameOverride: network-operator}
# NFD is a component of its own; the rule makes it label nodes with NVIDIA NICs.
nfd: {enabled: false, deployNodeFeatureRules: true}
sriovNetworkOperator: {enabled: false}
