controller:
  extraConfMap: {GresTypes: gpu}
nodesets:
  slinky:
    # Slurm drains a node that has fewer GPUs than Gres says: change the two together.
    extraConfMap: {Gres: "gpu:h100:8"}
    slurmd:
      resources:
        limits: {nvidia.com/gpu: 8}
