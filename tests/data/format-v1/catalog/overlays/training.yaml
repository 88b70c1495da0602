kind: RecipeMetadata
metadata: {name: training}
spec:
  criteria: {intent: training}
  componentRefs:
    - name: store
      overrides: {size: 2}
      dependencyRefs: [agent]
  validation:
    deployment:
      checks: [expected-resources]
