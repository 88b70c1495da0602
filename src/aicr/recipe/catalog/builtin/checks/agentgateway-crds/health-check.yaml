apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: agentgateway-crds-health-check}
spec:
  timeouts: {assert: 5m}
  steps:
    - name: gateway-api-crds-are-established
      try:
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: backendtlspolicies.gateway.networking.k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: gatewayclasses.gateway.networking.k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: gateways.gateway.networking.k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: grpcroutes.gateway.networking.k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: httproutes.gateway.networking.k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: listenersets.gateway.networking.k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: referencegrants.gateway.networking.k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: tcproutes.gateway.networking.k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: tlsroutes.gateway.networking.k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: udproutes.gateway.networking.k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
    - name: inference-crds-are-established
      try:
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: inferencepools.inference.networking.k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: inferencemodelrewrites.inference.networking.x-k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: inferenceobjectives.inference.networking.x-k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: inferencepoolimports.inference.networking.x-k8s.io}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
    - name: agentgateway-crds-are-established
      try:
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: agentgatewaybackends.agentgateway.dev}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: agentgatewaymodels.agentgateway.dev}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: agentgatewayparameters.agentgateway.dev}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: apiextensions.k8s.io/v1
              kind: CustomResourceDefinition
              metadata: {name: agentgatewaypolicies.agentgateway.dev}
              ((status.conditions[?type == 'Established'].status | [0]) == 'True'): true
