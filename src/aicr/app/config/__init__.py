"""AICRConfig files."""
