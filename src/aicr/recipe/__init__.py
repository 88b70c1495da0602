"""From a catalog, criteria and a snapshot to a recipe."""
