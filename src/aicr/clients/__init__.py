"""The only code that talks to the outside: Kubernetes, HTTP, registries and other programs."""
