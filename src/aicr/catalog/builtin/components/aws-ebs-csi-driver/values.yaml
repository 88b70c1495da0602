# EKS has no default class. This creates ebs-csi-default-sc, on gp3.
defaultStorageClass: {enabled: true}
node:
  tolerateAllTaints: true
  enableWindows: false
helmTester: {enabled: false}
