"""Files as an OCI artifact, in a registry or an image layout."""
