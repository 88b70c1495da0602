apiVersion: aicr.run/v1beta1
kind: RecipeMixin
metadata: {name: platform-kubeflow-tcpxo}
spec:
  componentRefs:
    # List this mixin after platform-kubeflow, which declares the component.
    - name: kubeflow-trainer
      manifestFiles:
        - components/kubeflow-trainer/manifests/torch-distributed-tcpxo-cluster-training-runtime.yaml
