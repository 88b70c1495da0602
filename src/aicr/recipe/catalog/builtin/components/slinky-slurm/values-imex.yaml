# For GB200 and GB300. The overlay sets Gres, whose count must equal the GPU limit here.
controller:
  extraConfMap: {GresTypes: gpu, SwitchType: switch/nvidia_imex}
nodesets:
  slinky:
    podSpec:
      resourceClaims:
        - {name: imex-channels, resourceClaimTemplateName: slinky-slurm-imex-channels}
    slurmd:
      resources:
        limits: {nvidia.com/gpu: 4}
        claims: [{name: imex-channels}]
