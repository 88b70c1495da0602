"""What the cluster has already, and the bundle would install again."""
