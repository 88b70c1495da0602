apiVersion: aicr.run/v1beta1
kind: RecipeMixin
metadata: {name: gke-tuning}
spec:
  componentRefs:
    # The overlay sets its accelerator and intent.
    - name: nodewright-customizations
      manifestFiles: [components/nodewright-customizations/manifests/tuning-gke.yaml]
      dependencyRefs: [nodewright-operator, nfd]
    - name: gpu-operator
      dependencyRefs: [nodewright-customizations]
