# Gateway API Inference Extension v1.5.0. Move it with the version in agentgateway's go.mod.
apiVersion: aicr.run/v1beta1
kind: RemoteCRDs
crds:
  - name: inferencepools.inference.networking.k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api-inference-extension/df9f8909fe06fe2dfd4a6fc0bd0c01a0acabf849/config/crd/bases/inference.networking.k8s.io_inferencepools.yaml
    sha256: "0bc3ddd94db6f588a5cecc627c39e3d12b4343d51c48d47ffa68c50fa73c290c"
  - name: inferencemodelrewrites.inference.networking.x-k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api-inference-extension/df9f8909fe06fe2dfd4a6fc0bd0c01a0acabf849/config/crd/bases/inference.networking.x-k8s.io_inferencemodelrewrites.yaml
    sha256: "887abbc047e7e36633f2f28ee47dc59cae5293ebef110e57cc286ab4605d8a97"
  - name: inferenceobjectives.inference.networking.x-k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api-inference-extension/df9f8909fe06fe2dfd4a6fc0bd0c01a0acabf849/config/crd/bases/inference.networking.x-k8s.io_inferenceobjectives.yaml
    sha256: "e06a3e13e91f7a3a71a9d4146fb56076a247f43ad72b6401f8039ccf9cfa3700"
  - name: inferencepoolimports.inference.networking.x-k8s.io
    url: https://raw.githubusercontent.com/kubernetes-sigs/gateway-api-inference-extension/df9f8909fe06fe2dfd4a6fc0bd0c01a0acabf849/config/crd/bases/inference.networking.x-k8s.io_inferencepoolimports.yaml
    sha256: "45b32d60ca88057723f1e67bc732cf13745bea0fe0b755ccedec88c58e1228cc"
