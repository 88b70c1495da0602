"""Installing a copy of a bundle in the sandbox, and saying what happened."""
