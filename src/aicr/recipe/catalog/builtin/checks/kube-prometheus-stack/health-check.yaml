apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: kube-prometheus-stack-health-check}
spec:
  timeouts: {assert: 5m}
  steps:
    - name: workloads-are-ready
      try:
        - assert:
            resource:
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: kube-prometheus-operator}
              ((status.availableReplicas || `0`) > `0`): true
              (status.updatedReplicas == status.replicas): true
              (status.observedGeneration == metadata.generation): true
        - assert:
            resource:
              apiVersion: apps/v1
              kind: StatefulSet
              metadata: {name: prometheus-kube-prometheus-prometheus}
              ((status.readyReplicas || `0`) > `0`): true
              (status.readyReplicas == spec.replicas): true
              (status.observedGeneration == metadata.generation): true
        - assert:
            resource:
              apiVersion: apps/v1
              kind: StatefulSet
              metadata: {name: alertmanager-kube-prometheus-alertmanager}
              ((status.readyReplicas || `0`) > `0`): true
              (status.readyReplicas == spec.replicas): true
              (status.observedGeneration == metadata.generation): true
    - name: servers-are-available
      try:
        - assert:
            resource:
              apiVersion: monitoring.coreos.com/v1
              kind: Prometheus
              metadata: {name: kube-prometheus-prometheus}
              ((status.conditions[?type == 'Available'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: monitoring.coreos.com/v1
              kind: Alertmanager
              metadata: {name: kube-prometheus-alertmanager}
              ((status.conditions[?type == 'Available'].status | [0]) == 'True'): true
    - name: no-pod-is-stuck
      try:
        - error:
            resource:
              apiVersion: v1
              kind: Pod
              metadata: {labels: {app.kubernetes.io/instance: kube-prometheus-stack}}
              ? >-
                (contains(`["Pending", "Failed", "Unknown"]`, status.phase)
                || length([status.initContainerStatuses, status.containerStatuses][].state.waiting.reason
                | [?contains(`["CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull",
                "CreateContainerConfigError"]`, @)]) > `0`)
              : true
