"""The charts and images that a stack pulls, and their places in a mirror."""
