# The operator cannot load a driver on COS: GKE or gcp-driver-installer does, into this folder.
driver: {enabled: false}
hostPaths: {driverInstallDir: /home/kubernetes/bin/nvidia}
gdrcopy: {enabled: false}
cdi: {enabled: true}
toolkit:
  # The root file system is read-only.
  installDir: /home/kubernetes/bin/nvidia
  env:
    # An unprivileged pod gets GPUs from a device plugin, never by naming them in a variable.
    - {name: ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED, value: "false"}
    - {name: ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS, value: "true"}
    - {name: RUNTIME_CONFIG_SOURCE, value: file}
