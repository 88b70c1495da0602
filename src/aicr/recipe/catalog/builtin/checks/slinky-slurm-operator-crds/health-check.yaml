apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: slinky-slurm-operator-crds-health-check}
spec:
  timeouts: {assert: 5m}
  steps:
    - name: crds-are-established
      try:
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: accountings.slinky.slurm.net}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: controllers.slinky.slurm.net}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: loginsets.slinky.slurm.net}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: nodesets.slinky.slurm.net}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: restapis.slinky.slurm.net}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: tokens.slinky.slurm.net}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
