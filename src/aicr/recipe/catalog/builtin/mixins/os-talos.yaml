apiVersion: aicr.run/v1beta1
kind: RecipeMixin
metadata: {name: os-talos}
spec:
  # Talos enforces the baseline Pod Security Standard wherever a namespace does not say otherwise.
  # The driver comes from a system extension: the overlay says so in its own overrides.
  constraints:
    - {name: OS.release.ID, value: talos}
  onlyIfPresent: [network-operator]
  componentRefs:
    - name: gpu-operator
      namespace: privileged-gpu-operator
      preManifestFiles: [components/gpu-operator/manifests/talos-namespace.yaml]
    - name: network-operator
      namespace: privileged-network-operator
      preManifestFiles: [components/network-operator/manifests/talos-namespace.yaml]
    - name: nvsentinel
      namespace: privileged-nvsentinel
      preManifestFiles: [components/nvsentinel/manifests/talos-namespace.yaml]
      # The chart looks for DCGM in the GPU Operator's usual namespace.
      overrides: {global: {dcgm: {service: {endpoint: nvidia-dcgm.privileged-gpu-operator.svc}}}}
    - name: nvidia-dra-driver-gpu
      namespace: privileged-nvidia-dra-driver-gpu
      preManifestFiles: [components/nvidia-dra-driver-gpu/manifests/talos-namespace.yaml]
    - name: nodewright-operator
      namespace: privileged-nodewright-operator
      preManifestFiles: [components/nodewright-operator/manifests/talos-namespace.yaml]
    # The worker mounts host paths.
    - name: nfd
      preManifestFiles: [components/nfd/manifests/talos-namespace.yaml]
    # So does the node exporter, and this is the first release in its namespace.
    - name: prometheus-operator-crds
      preManifestFiles: [components/prometheus-operator-crds/manifests/talos-namespace.yaml]
