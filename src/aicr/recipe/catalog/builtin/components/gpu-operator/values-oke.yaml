cdi: {enabled: true}
toolkit:
  env:
    # Otherwise NVIDIA_VISIBLE_DEVICES=all gives any pod every GPU, with no allocation.
    - {name: ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED, value: "false"}
    - {name: ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS, value: "true"}
devicePlugin:
  env:
    - {name: DP_DISABLE_HEALTHCHECKS, value: "109"}
    # CRI-O needs this order.
    - {name: DEVICE_LIST_STRATEGY, value: "cdi-annotations,cdi-cri,volume-mounts"}
    # Otherwise every RDMA device of the host enters every GPU pod.
    - {name: MOFED_ENABLED, value: "false"}
