"""Signatures, made and checked by cosign."""
