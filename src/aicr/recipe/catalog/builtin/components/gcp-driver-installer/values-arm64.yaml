partitionGpuImage: gcr.io/gke-release/nvidia-partition-gpu:v1.35.5-gke.3@sha256:73234730e47ffc8b3511a766b7a32ec9f01490052f5534a6d041fdab805b6d65
