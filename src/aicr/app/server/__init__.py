"""The HTTP API. One process speaks HTTP, and worker processes read what callers send."""
