# One pod reads every node, so it can be pinned to system nodes; a DaemonSet could not.
deploy_type: Deployment
prometheus: {enable: true}
