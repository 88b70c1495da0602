"""Judging a live cluster against its recipe."""
