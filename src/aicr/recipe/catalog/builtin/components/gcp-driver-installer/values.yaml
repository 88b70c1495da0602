# The gpuStack profile owns this switch.
installer: {enabled: false}
# A COS build installs only the versions on its list for the GPU. This one is listed for H100,
# A100, B200 and GB200 on COS 125 and 129, and not on COS 121.
driverVersion: "580.173.02"
# Built for amd64 only.
partitionGpuImage: gcr.io/gke-release/nvidia-partition-gpu@sha256:e226275da6c45816959fe43cde907ee9a85c6a2aa8a429418a4cadef8ecdb86a
