apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: prometheus-operator-crds-health-check}
spec:
  timeouts: {assert: 5m}
  steps:
    - name: crds-are-established
      try:
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: alertmanagers.monitoring.coreos.com}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: alertmanagerconfigs.monitoring.coreos.com}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: podmonitors.monitoring.coreos.com}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: probes.monitoring.coreos.com}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: prometheuses.monitoring.coreos.com}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: prometheusrules.monitoring.coreos.com}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: servicemonitors.monitoring.coreos.com}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: thanosrulers.monitoring.coreos.com}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
