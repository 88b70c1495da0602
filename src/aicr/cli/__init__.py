"""The command line. Modules here import late, so that --help stays fast."""
