"""Objects that the API server or Helm would reject, or that come in the wrong order."""
