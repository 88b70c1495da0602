"""What was measured on a cluster, and constraints on it."""
