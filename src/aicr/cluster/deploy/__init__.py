"""`aicr deploy`: what is worked out around the bundle's deploy.sh."""
