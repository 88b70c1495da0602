apiVersion: aicr.run/v1beta1
kind: RecipeMixin
metadata: {name: platform-inference}
spec:
  componentRefs:
    - name: agentgateway-crds
      valuesFile: components/agentgateway-crds/values.yaml
      manifestFiles:
        - components/agentgateway-crds/manifests/gateway-api-crds.yaml
        - components/agentgateway-crds/manifests/inference-extension-crds.yaml
    - name: agentgateway
      valuesFile: components/agentgateway/values.yaml
      manifestFiles:
        - components/agentgateway/manifests/inference-gateway.yaml
      dependencyRefs: [agentgateway-crds, cert-manager]
