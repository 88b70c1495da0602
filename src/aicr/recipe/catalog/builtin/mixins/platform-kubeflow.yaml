apiVersion: aicr.run/v1beta1
kind: RecipeMixin
metadata: {name: platform-kubeflow}
spec:
  componentRefs:
    - name: kubeflow-trainer
      valuesFile: components/kubeflow-trainer/values.yaml
      manifestFiles:
        - components/kubeflow-trainer/manifests/torch-distributed-cluster-training-runtime.yaml
      dependencyRefs: [cert-manager, kube-prometheus-stack, gpu-operator]
