"""The outside world: files, downloads and other programs."""
