apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata:
  name: nfd-network-rule
  labels: {app.kubernetes.io/part-of: aicr}
spec:
  rules:
    - name: infiniband-virtual-functions
      labels: {feature.node.kubernetes.io/pci-15b3.present: "true"}
      matchFeatures:
        - feature: pci.device
          matchExpressions:
            vendor: {op: In, value: ["15b3"]}
            device: {op: In, value: ["101c", "101e"]}
