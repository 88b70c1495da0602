apiVersion: aicr.run/v1
build:
  deployer: helmfile
  recipe:
    digest: sha256:fdcabcbb978065f62bd82244e9d71a66d44160d95e993c1015c28426d2d7c2d9
    path: recipe.yaml
    version: "0.1.0"
  settings:
    attested: false
    checksums: true
    nodeScheduling:
      accelerated:
        tolerations:
          - operator: Exists
      system:
        tolerations:
          - operator: Exists
    readinessHooks: false
    serial: false
    vendorCharts: false
kind: BundleInfo
layout:
  entrypoint: helmfile.yaml
  releases:
    - component: agent
      name: agent
      namespace: format-v1
      path: "001-agent"
    - component: store
      name: store
      namespace: format-v1
      path: "002-store"
metadata:
  version: "0.1.0"
