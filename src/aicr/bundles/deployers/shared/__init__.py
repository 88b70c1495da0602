"""What several deployers share."""
