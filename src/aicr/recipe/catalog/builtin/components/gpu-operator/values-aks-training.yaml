# Upstream's training recipes name this path. It equals values-aks.yaml.
driver:
  rdma: {enabled: true, useHostMofed: false}
gdrcopy: {enabled: false}
toolkit:
  env:
    - {name: RUNTIME_CONFIG_SOURCE, value: file}
    - {name: ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED, value: "false"}
    - {name: ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS, value: "true"}
