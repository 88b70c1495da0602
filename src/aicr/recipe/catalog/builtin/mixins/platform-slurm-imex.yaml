apiVersion: aicr.run/v1beta1
kind: RecipeMixin
metadata: {name: platform-slurm-imex}
spec:
  componentRefs:
    - name: slinky-slurm
      # The workers claim their channels from the template that this creates.
      preManifestFiles: [components/slinky-slurm/manifests/compute-domain.yaml]
      dependencyRefs: [nvidia-dra-driver-gpu]
