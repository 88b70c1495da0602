"""Pods run on the nodes that they are meant for."""
