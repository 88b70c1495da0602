"""What the argocd and argocd-helm deployers share. docs/argocd.md explains the mechanism."""
