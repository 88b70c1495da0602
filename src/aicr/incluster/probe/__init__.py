"""Reads the facts of one host. It travels alone, so it imports nothing else of aicr."""
