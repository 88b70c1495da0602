cluster_keepers = { id = "my-cluster-1" }
