kubeconfig_path = "~/.kube/config"
kube_context    = "my-cluster"
