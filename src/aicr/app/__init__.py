"""The fronts: command line, server, config files, `build` and reports."""
