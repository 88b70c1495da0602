"""Taking a snapshot of a live cluster, or of this host."""
