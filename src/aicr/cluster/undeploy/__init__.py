"""`aicr undeploy`: what is worked out around the bundle's undeploy.sh."""
