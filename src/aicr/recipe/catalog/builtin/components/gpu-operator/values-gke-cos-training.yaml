# Recipes refer to this path. A component takes one such file, so it equals values-gke-cos.yaml.
driver: {enabled: false}
hostPaths: {driverInstallDir: /home/kubernetes/bin/nvidia}
gdrcopy: {enabled: false}
cdi: {enabled: true}
toolkit:
  installDir: /home/kubernetes/bin/nvidia
  env:
    - {name: ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED, value: "false"}
    - {name: ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS, value: "true"}
    - {name: RUNTIME_CONFIG_SOURCE, value: file}
