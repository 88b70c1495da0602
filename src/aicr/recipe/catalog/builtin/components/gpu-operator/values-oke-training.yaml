# Upstream's training recipes name this path. It equals values-oke.yaml.
cdi: {enabled: true}
toolkit:
  env:
    - {name: ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED, value: "false"}
    - {name: ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS, value: "true"}
devicePlugin:
  env:
    - {name: DP_DISABLE_HEALTHCHECKS, value: "109"}
    - {name: DEVICE_LIST_STRATEGY, value: "cdi-annotations,cdi-cri,volume-mounts"}
    - {name: MOFED_ENABLED, value: "false"}
