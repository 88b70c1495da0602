"""Does the platform do what CNCF's Kubernetes AI Conformance asks?"""
