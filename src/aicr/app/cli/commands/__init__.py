"""A module for each command, with EXAMPLES and `run(request)`, whose type gives the flags."""
