"""A chart that runs the tests' own controller as the webhooks of a Widget."""

from support.images import CONTROLLER

_CLIENT = (
    "{caBundle: {{ $ca.Cert | b64enc }}, "
    "service: {namespace: {{ $namespace }}, name: hooks, port: 8443}}"
)
_ANY = "{openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"

OPERATOR = (
    """\
{{- $namespace := .Release.Namespace }}
{{- $ca := genCA "ca" 1 }}
{{- $own := genSignedCert "hooks" nil (list (printf "hooks.%s.svc" $namespace)) 1 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: hooks}
data: {tls.crt: {{ $own.Cert | b64enc }}, tls.key: {{ $own.Key | b64enc }}}
---
apiVersion: v1
kind: Service
metadata: {name: hooks}
spec: {selector: {app: hooks}, ports: [{port: 8443, targetPort: https}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hooks}
spec:
  selector: {matchLabels: {app: hooks}}
  template:
    metadata: {labels: {app: hooks}}
    spec:
      volumes: [{name: certificates, secret: {secretName: hooks}}]
      containers:
        - name: manager
          image: @IMAGE@
          args: [serve]
          ports: [{name: https, containerPort: 8443}]
          readinessProbe: {httpGet: {port: https, scheme: HTTPS}}
          volumeMounts: [{name: certificates, mountPath: /certificates}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {plural: widgets, kind: Widget}
  versions:
    - {name: v1, served: true, storage: false, schema: @ANY@}
    - {name: v2, served: true, storage: true, schema: @ANY@}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: @CLIENT@}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: widgets}
webhooks:
  - name: widgets.example.com
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: @CLIENT@
    rules:
      - {apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}
""".replace("@IMAGE@", CONTROLLER)
    .replace("@ANY@", _ANY)
    .replace("@CLIENT@", _CLIENT)
)


def widget(name, size):
    return {
        "apiVersion": "example.com/v1",
        "kind": "Widget",
        "metadata": {"name": name},
        "spec": {"size": size},
    }
