"""Errors, documents, Kubernetes names and requests. Nothing here does I/O other than on files."""
