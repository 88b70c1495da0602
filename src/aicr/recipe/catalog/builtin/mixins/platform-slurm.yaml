apiVersion: aicr.run/v1beta1
kind: RecipeMixin
metadata: {name: platform-slurm}
spec:
  componentRefs:
    - name: slinky-slurm-operator-crds
      valuesFile: components/slinky-slurm-operator-crds/values.yaml
    - name: slinky-slurm-operator
      valuesFile: components/slinky-slurm-operator/values.yaml
      dependencyRefs: [cert-manager, slinky-slurm-operator-crds]
    # Each overlay names this one's valuesFile, which depends on the GPU.
    - name: slinky-slurm
      # After the chart: a claim may bind only once a pod uses it, and Helm waits for claims.
      manifestFiles: [components/slinky-slurm/manifests/shared-storage.yaml]
      dependencyRefs:
        - slinky-slurm-operator-crds
        - slinky-slurm-operator
        - slurm-accounting-mariadb
        # A worker cannot be scheduled until its node advertises GPUs.
        - gpu-operator
    # These three stay enabled only with --slurm-accounting-mode aicr-provided.
    - name: mariadb-operator-crds
      valuesFile: components/mariadb-operator-crds/values.yaml
    - name: mariadb-operator
      valuesFile: components/mariadb-operator/values.yaml
      dependencyRefs: [mariadb-operator-crds]
    - name: slurm-accounting-mariadb
      valuesFile: components/slurm-accounting-mariadb/values.yaml
      dependencyRefs: [mariadb-operator-crds, mariadb-operator]
