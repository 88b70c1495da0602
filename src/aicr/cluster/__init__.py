"""Work on a live cluster."""
