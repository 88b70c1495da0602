kind: ComponentRegistry
components:
  - name: agent
    helm: {defaultNamespace: format-v1}
  - name: store
    helm:
      defaultRepository: https://charts.example.com
      defaultChart: store
      defaultVersion: 1.0.0
      defaultNamespace: format-v1
