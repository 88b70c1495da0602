apiVersion: aicr.run/v1
fingerprint:
  gpuNodeCount:
    value: 1
  k8sVersion:
    value: v1.34.3
  nodeCount:
    value: 2
  service:
    value: eks
kind: Snapshot
measurements:
  - subtypes:
      - context:
          missing: the reason is redacted
        subtype: hardware
    type: GPU
  - subtypes:
      - data:
          collection-state: absent
          default-count: 0
        subtype: default-storage-class
      - data:
          kubelet-version: v1.34.3
          operating-system: linux
          os-image: aicr sandbox (simulated)
          provider: eks
        subtype: node
      - data:
          nvidia-gpu-device-plugin: none
        subtype: oke-legacy-plugin
      - subtype: policy
      - data:
          goVersion: go1.25.5
          platform: linux/amd64
          version: v1.34.3
        subtype: server
    type: K8s
  - subtypes:
      - data:
          node-count: 2
        subtype: summary
    type: NodeTopology
  - subtypes:
      - context:
          missing: the reason is redacted
        subtype: release
      - context:
          missing: the reason is redacted
        subtype: sysctl
    type: OS
metadata:
  timestamp: "2026-12-31T00:01:38Z"
  version: "0.1.0"
