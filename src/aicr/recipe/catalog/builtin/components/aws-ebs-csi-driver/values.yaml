# A gp3 class for the stack's own claims. It equals the chart's default class but for the mark,
# so turning that one on or off changes no immutable field.
storageClasses:
  - {name: ebs-csi-default-sc, volumeBindingMode: WaitForFirstConsumer, allowVolumeExpansion: true}
defaultStorageClass: {enabled: false}
node:
  tolerateAllTaints: true
  enableWindows: false
helmTester: {enabled: false}
