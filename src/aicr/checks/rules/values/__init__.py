"""Values that a chart does not read, misreads or lacks."""
