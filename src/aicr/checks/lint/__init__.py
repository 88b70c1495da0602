"""Finding the faults of a catalog that would otherwise show only in a bundle or on a cluster."""
