"""The Kubernetes API of the user's cluster, with the user's credentials."""
