apiVersion: aicr.run/v1beta1
kind: RecipeMixin
metadata: {name: node-tuning}
spec:
  constraints:
    # The packages install Ubuntu's kernels and debs.
    - {name: OS.release.ID, value: ubuntu}
  # The overlay names the service, the accelerator and the intent in the component's overrides.
  componentRefs:
    - name: nodewright-customizations
      manifestFiles: [components/nodewright-customizations/manifests/tuning.yaml]
      dependencyRefs: [nodewright-operator, nfd]
    - name: gpu-operator
      # Tuning can replace the kernel that the driver is built for.
      dependencyRefs: [nodewright-customizations]
