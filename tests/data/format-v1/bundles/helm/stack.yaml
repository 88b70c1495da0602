formatVersion: 1
kind: BundleStack
name: format-v1
releases:
  - component: agent
    name: agent
    namespace: format-v1
    path: "001-agent"
    role: main
  - chart:
      name: store
      repository: https://charts.example.com
      version: "1.0.0"
    component: store
    name: store
    namespace: format-v1
    needs:
      - agent
    path: "002-store"
    role: main
