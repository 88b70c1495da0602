labelKey: nvidia.com/dra-kubelet-plugin
labelValue: "true"
