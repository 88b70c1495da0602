fullnameOverride: slurm-operator
# They come from slinky-slurm-operator-crds.
crds: {enabled: false}
