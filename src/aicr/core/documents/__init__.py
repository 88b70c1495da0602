"""YAML and JSON: text to values and back, with line numbers and limits."""
