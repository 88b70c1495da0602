"""The steps that join the layers."""
