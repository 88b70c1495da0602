apiVersion: aicr.run/v1beta1
kind: RecipeMixin
metadata: {name: platform-nim}
spec:
  componentRefs:
    - name: k8s-nim-operator
      valuesFile: components/k8s-nim-operator/values.yaml
      dependencyRefs: [cert-manager, gpu-operator]
