kind: RecipeMetadata
metadata: {name: base}
spec:
  componentRefs:
    - name: agent
      manifestFiles: [manifests/agent.yaml]
