# By service, the spec of the Skyhook that stacks installed before the move to NodeWright.
aks:
  additionalTolerations:
  - {effect: NoSchedule, key: nvidia.com/gpu, operator: Exists}
  autoTaintNewNodes: true
  interruptionBudget: {count: 1}
  packages:
    nvidia-setup-full:
      configMap: {accelerator: h100, service: aks}
      containerSHA: sha256:1551abdd54476f6bddce863d383903a0a76f8a91bb4daa53c4f3c9490b980dae
      dependsOn: {nvidia-setup-kernel: 0.8.0}
      env:
      - {name: NVIDIA_SETUP_INSTALL_KERNEL, value: 'false'}
      image: ghcr.io/nvidia/nodewright-packages/nvidia-setup
      interrupt: {type: reboot}
      resources: {cpuLimit: '8', cpuRequest: '4', memoryLimit: 16Gi, memoryRequest: 8Gi}
      version: 0.8.0
    nvidia-setup-kernel:
      configMap: {accelerator: h100, service: aks}
      containerSHA: sha256:1551abdd54476f6bddce863d383903a0a76f8a91bb4daa53c4f3c9490b980dae
      env:
      - {name: NVIDIA_SETUP_INSTALL_KERNEL, value: 'true'}
      - {name: NVIDIA_SETUP_KERNEL_ALLOW_NEWER, value: 'false'}
      image: ghcr.io/nvidia/nodewright-packages/nvidia-setup
      resources: {cpuLimit: '4', cpuRequest: '2', memoryLimit: 8Gi, memoryRequest: 4Gi}
      version: 0.8.0
  runtimeRequired: true
eks:
  additionalTolerations:
  - {operator: Exists}
  autoTaintNewNodes: true
  interruptionBudget: {count: 1}
  packages:
    nvidia-setup-full:
      configMap: {accelerator: h100, service: eks}
      containerSHA: sha256:1551abdd54476f6bddce863d383903a0a76f8a91bb4daa53c4f3c9490b980dae
      dependsOn: {nvidia-tuned: 0.10.0}
      env:
      - {name: NVIDIA_SETUP_INSTALL_KERNEL, value: 'false'}
      image: ghcr.io/nvidia/nodewright-packages/nvidia-setup
      interrupt: {type: reboot}
      resources: {cpuLimit: '8', cpuRequest: '4', memoryLimit: 16Gi, memoryRequest: 8Gi}
      version: 0.8.0
    nvidia-setup-kernel:
      configMap: {accelerator: h100, service: eks}
      containerSHA: sha256:1551abdd54476f6bddce863d383903a0a76f8a91bb4daa53c4f3c9490b980dae
      env:
      - {name: NVIDIA_SETUP_INSTALL_KERNEL, value: 'true'}
      - {name: NVIDIA_SETUP_KERNEL_ALLOW_NEWER, value: 'false'}
      image: ghcr.io/nvidia/nodewright-packages/nvidia-setup
      resources: {cpuLimit: '4', cpuRequest: '2', memoryLimit: 8Gi, memoryRequest: 4Gi}
      version: 0.8.0
    nvidia-tuned:
      configMap: {accelerator: h100, intent: multiNodeTraining, service: eks}
      containerSHA: sha256:124f3bdedbb651125cec1bf20d3e2f7fcbbe10588c44f36d8e5680b38b9ef8f6
      dependsOn: {nvidia-setup-kernel: 0.8.0}
      env:
      - {name: INTERRUPT, value: 'true'}
      image: ghcr.io/nvidia/nodewright-packages/nvidia-tuned
      interrupt: {type: reboot}
      version: 0.10.0
  runtimeRequired: true
generic:
  additionalTolerations:
  - {operator: Exists}
  autoTaintNewNodes: true
  interruptionBudget: {count: 1}
  packages:
    nvidia-tuned:
      configMap: {accelerator: gb300, intent: multiNodeTraining}
      containerSHA: sha256:124f3bdedbb651125cec1bf20d3e2f7fcbbe10588c44f36d8e5680b38b9ef8f6
      env:
      - {name: INTERRUPT, value: 'true'}
      image: ghcr.io/nvidia/nodewright-packages/nvidia-tuned
      interrupt: {type: reboot}
      version: 0.10.0
  runtimeRequired: true
gke:
  additionalTolerations:
  - {operator: Exists}
  autoTaintNewNodes: false
  interruptionBudget: {count: 1}
  packages:
    nvidia-tuning-gke:
      configMap: {accelerator: b200, intent: inference}
      containerSHA: sha256:6671d49f006afdbeefd8858f1fa1216f7748205bc42edab3340210a2cc459a81
      image: ghcr.io/nvidia/nodewright-packages/nvidia-tuning-gke
      interrupt:
        services: [systemd-sysctl]
        type: service
      version: 0.1.2
  runtimeRequired: true
oke:
  additionalTolerations:
  - {operator: Exists}
  autoTaintNewNodes: true
  interruptionBudget: {count: 1}
  nodeSelectors:
    matchLabels: {nvidia.com/gpu: 'true'}
  packages:
    crio-multus-default-network:
      configMap: {apply.sh: '#!/bin/sh

          set -eu

          mkdir -p /etc/crio/crio.conf.d

          cat >/etc/crio/crio.conf.d/99-cni-default-network.conf <<END

          [crio.network]

          cni_default_network = "multus-cni-network"

          END

          ', apply_check.sh: '#!/bin/sh

          grep -qx ''cni_default_network = "multus-cni-network"'' /etc/crio/crio.conf.d/99-cni-default-network.conf

          '}
      containerSHA: sha256:5414b06e52c090d0842704f2580798064362d771f12421ccc8888186b5f5a3cf
      image: ghcr.io/nvidia/skyhook-packages/shellscript
      interrupt:
        services: [crio]
        type: service
      version: 1.1.1
    nvidia-tuned:
      configMap: {accelerator: gb300, intent: multiNodeTraining, service: oci, spcx_cc: 'off'}
      containerSHA: sha256:7f4e0fa73dd935f391d404b6cdb48fec50c21853a5c2bb09fe89fc8e55f89083
      dependsOn: {crio-multus-default-network: 1.1.1}
      env:
      - {name: INTERRUPT, value: 'true'}
      - {name: TOPO_PATH, value: /etc/nccl/topo.xml}
      image: ghcr.io/nvidia/nodewright-packages/nvidia-tuned
      interrupt: {type: reboot}
      version: 0.11.2
  runtimeRequired: true
