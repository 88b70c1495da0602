"""Version-locked Helm stacks for GPU Kubernetes clusters.

Only the names in ``__all__`` are public. Every subpackage is internal.
"""

__all__ = ["__version__"]

__version__ = "0.1.0"
