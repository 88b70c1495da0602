apiVersion: aicr.run/v1beta1
kind: RecipeMetadata
metadata: {name: h100-eks-training}
spec:
  base: eks-training
  criteria: {service: eks, accelerator: h100, intent: training}
  constraints:
    - {name: K8s.server.version, value: ">= 1.32.4"}
  componentRefs:
    - name: nfd
      overrides: {topologyUpdater: {enable: true}}
    - name: nodewright-customizations
      manifestFiles: [components/nodewright-customizations/manifests/tuning.yaml]
      overrides: {service: eks, accelerator: h100, intent: multiNodeTraining}
      dependencyRefs: [nodewright-operator]
    - name: gpu-operator
      # Tuning can replace the kernel that the driver is built for.
      dependencyRefs: [nodewright-customizations]
  validation:
    performance:
      checks: [nccl-all-reduce-bw]
      constraints:
        # Bus bandwidth in GB/s.
        - {name: nccl-all-reduce-bw, value: ">= 300"}
    conformance:
      checks:
        - gang-scheduling
        - pod-autoscaling
        - cluster-autoscaling
        - robust-controller
        - secure-accelerator-access
