"""What runs inside a cluster, from a ConfigMap, on a stock Python image.

Only the standard library and jmespath may be imported, and siblings only relatively.
"""
