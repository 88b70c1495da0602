apiVersion: aicr.run/v1beta1
kind: RecipeMixin
metadata: {name: kernel-module-params}
spec:
  componentRefs:
    - name: gpu-operator
      # The operator reads the ConfigMap while Helm waits for it.
      preManifestFiles: [components/gpu-operator/manifests/kernel-module-params.yaml]
      overrides: {driver: {kernelModuleConfig: {name: nvidia-kernel-module-params}}}
