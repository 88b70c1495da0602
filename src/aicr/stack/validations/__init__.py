"""Bundle-time validations. The registry says which apply; they judge the final values."""
