driver:
  # OFED comes from the Network Operator's container, which does not count as the host's.
  rdma: {enabled: true, useHostMofed: false}
gdrcopy: {enabled: false}
toolkit:
  env:
    # containerd 2 reports a newer config version than its file has, and refuses a drop-in of it.
    - {name: RUNTIME_CONFIG_SOURCE, value: file}
    # Otherwise NVIDIA_VISIBLE_DEVICES=all gives any pod every GPU, with no allocation.
    - {name: ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED, value: "false"}
    - {name: ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS, value: "true"}
