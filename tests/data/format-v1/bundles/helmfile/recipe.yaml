apiVersion: aicr.run/v1
componentRefs:
  - manifestFiles:
      - manifests/agent.yaml
    name: agent
    namespace: format-v1
    source: ""
    type: Helm
  - chart: store
    dependencyRefs:
      - agent
    name: store
    namespace: format-v1
    overrides:
      size: 2
    source: https://charts.example.com
    type: Helm
    version: "1.0.0"
criteria:
  accelerator: any
  intent: training
  os: any
  platform: any
  service: any
deploymentOrder:
  - agent
  - store
kind: RecipeResult
metadata:
  appliedOverlays:
    - base
    - training
  externalFiles:
    - components/agent/readiness.yaml
    - manifests/agent.yaml
    - registry.yaml
  version: "0.1.0"
validation:
  deployment:
    checks:
      - expected-resources
