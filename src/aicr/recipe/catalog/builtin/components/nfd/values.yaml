master: {enable: true}
worker: {enable: true}
gc: {enable: true}
topologyUpdater:
  enable: false
  createCRDs: true
  # Empty, so that the kubelet's directory is not mounted; the updater then polls on a timer.
  kubeletStateDir: ""
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 256Mi}
