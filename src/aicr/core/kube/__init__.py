"""Kubernetes names, labels, tolerations and versions, as values."""
