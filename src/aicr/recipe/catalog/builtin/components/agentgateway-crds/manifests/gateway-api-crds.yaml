# Gateway API v1.6.1, standard channel. Move it with the version in agentgateway's go.mod.
apiVersion: aicr.run/v1beta1
kind: RemoteCRDs
crds:
  - name: backendtlspolicies.gateway.networking.k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/8bb74df00e56ec8f944d48c25e6c1c9c2f6848e3/config/crd/standard/gateway.networking.k8s.io_backendtlspolicies.yaml
    sha256: "0d48c9e4b53dd9510cf615b9b1192d9d7afb07a1cc0498c9515627cb1c075419"
  - name: gatewayclasses.gateway.networking.k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/8bb74df00e56ec8f944d48c25e6c1c9c2f6848e3/config/crd/standard/gateway.networking.k8s.io_gatewayclasses.yaml
    sha256: "53710048ba26f8620eed59d5e51b157ecf040daf5c6eef31a4b991e0808c4be5"
  - name: gateways.gateway.networking.k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/8bb74df00e56ec8f944d48c25e6c1c9c2f6848e3/config/crd/standard/gateway.networking.k8s.io_gateways.yaml
    sha256: "25b885f5870b8fff1ae82efa2628b2761cef3745900c2aecf8fb76629a01255a"
  - name: grpcroutes.gateway.networking.k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/8bb74df00e56ec8f944d48c25e6c1c9c2f6848e3/config/crd/standard/gateway.networking.k8s.io_grpcroutes.yaml
    sha256: "53a8d029da8f07e55d3fa58a5cf6de5950dab19fbb8d6a8082fb5e51ca5ef6fc"
  - name: httproutes.gateway.networking.k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/8bb74df00e56ec8f944d48c25e6c1c9c2f6848e3/config/crd/standard/gateway.networking.k8s.io_httproutes.yaml
    sha256: "a424a0d6c953b162e71d1d97bb7e75012d8f1ac264e7274f2763d1b96ab39852"
  - name: listenersets.gateway.networking.k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/8bb74df00e56ec8f944d48c25e6c1c9c2f6848e3/config/crd/standard/gateway.networking.k8s.io_listenersets.yaml
    sha256: "bf4d4b02564999b2558b96e31465129895db9b3a8adfb90adb9c80eac52a3a70"
  - name: referencegrants.gateway.networking.k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/8bb74df00e56ec8f944d48c25e6c1c9c2f6848e3/config/crd/standard/gateway.networking.k8s.io_referencegrants.yaml
    sha256: "8c645e9333cfa67790cc2a53e0c00076f88b2bd4230d2b49688c78bc34f9b2c3"
  - name: tcproutes.gateway.networking.k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/8bb74df00e56ec8f944d48c25e6c1c9c2f6848e3/config/crd/standard/gateway.networking.k8s.io_tcproutes.yaml
    sha256: "d5104d0cf30e924f5e3c9e2e76abd46876401c34ca33b9e79321523eee78c7f6"
  - name: tlsroutes.gateway.networking.k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/8bb74df00e56ec8f944d48c25e6c1c9c2f6848e3/config/crd/standard/gateway.networking.k8s.io_tlsroutes.yaml
    sha256: "bb8b67926e5d9652cbfd2e19063b7c1d9e78806c9dd671608f57baef2f2e3bbb"
  - name: udproutes.gateway.networking.k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/8bb74df00e56ec8f944d48c25e6c1c9c2f6848e3/config/crd/standard/gateway.networking.k8s.io_udproutes.yaml
    sha256: "4b80684c2bf8ef4b0a2a3ab45164ac9f96258fc69912645ff50ced595b0aa6de"
