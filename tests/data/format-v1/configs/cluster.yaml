apiVersion: aicr.run/v1beta1
kind: AICRConfig
extends: base.yaml
spec:
  recipe:
    output: {path: recipe.yaml}
  bundle:
    input: {recipe: recipe.yaml}
    output: {target: bundle}
    deployment: {deployer: helmfile, stackName: prod}
    gates: {readinessHooks: false}
