{{- $values := index .Values "kubeflow-trainer" | default dict }}
{{- if $values.tcpxoInterfaces }}
{{- $interfaces := list (dict "interfaceName" "eth0" "network" "default") }}
{{- $names := list }}
{{- range $values.tcpxoInterfaces }}
{{- $name := required "an entry of tcpxoInterfaces has no interfaceName" .interfaceName }}
{{- $network := required "an entry of tcpxoInterfaces has no network" .network }}
{{- $interfaces = append $interfaces (dict "interfaceName" $name "network" (toString $network)) }}
{{- $names = append $names $name }}
{{- end }}
{{- if ne (len (uniq $names)) 8 }}
{{- fail "tcpxoInterfaces needs eight different interfaces, one for each GPU" }}
{{- end }}
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  name: torch-distributed-tcpxo
  labels: {trainer.kubeflow.org/framework: torch}
spec:
  mlPolicy:
    numNodes: 2
    torch: {}
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
            spec:
              template:
                metadata:
                  annotations:
                    networking.gke.io/default-interface: eth0
                    networking.gke.io/interfaces: {{ toJson $interfaces | quote }}
                    # gke-nccl-tcpxo's injector hands these over, so the daemon needs no privilege.
                    devices.gke.io/container.tcpxo-daemon: |
                      {{- range until 8 }}
                      - path: /dev/nvidia{{ . }}
                      {{- end }}
                      - path: /dev/nvidiactl
                      - path: /dev/nvidia-uvm
                      - path: /dev/dmabuf_import_helper
                spec:
                  {{- with $values.acceleratedNodeSelector }}
                  nodeSelector: {{ toJson . }}
                  {{- end }}
                  {{- with $values.acceleratedTolerations }}
                  tolerations: {{ toJson . }}
                  {{- end }}
                  initContainers:
                    # The daemon never exits: as an ordinary container it would keep the Job running.
                    - name: tcpxo-daemon
                      restartPolicy: Always
                      # Google releases it in step with the plugin in gke-nccl-tcpxo (v1.0.15).
                      image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/tcpgpudmarxd-dev:v1.0.21@sha256:8d9e10fd589a34ab8a0aa64f7e70ad075c8f1c69bea176350f8d211367697e3d
                      command:
                        - /bin/sh
                        - -ec
                        - |
                          entrypoint=/fts/entrypoint_rxdm_container.sh
                          chmod 755 "$entrypoint"
                          exec "$entrypoint" --num_hops=2
                      env:
                        - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
                      securityContext:
                        capabilities: {add: [NET_ADMIN, NET_BIND_SERVICE]}
                      volumeMounts:
                        - {name: libraries, mountPath: /usr/local/nvidia/lib64}
                        - {name: sys, mountPath: /hostsysfs}
                        - {name: proc-sys, mountPath: /hostprocsysfs}
                  containers:
                    - name: node
                      image: docker.io/pytorch/pytorch:2.11.0-cuda12.8-cudnn9-runtime@sha256:eee11b3b3872a8c838e35ef48f08b2d5def2080902c7f666831310ca1a0ef2be
                      # Google's settings for plugin v1.0.15, whose checker aborts a job that strays.
                      env:
                        - name: NCCL_FASTRAK_IFNAME
                          value: {{ sortAlpha $names | join "," | quote }}
                        - {name: NCCL_SOCKET_IFNAME, value: "eth0"}
                        - {name: NCCL_FASTRAK_CTRL_DEV, value: "eth0"}
                        - {name: NCCL_FASTRAK_NUM_FLOWS, value: "2"}
                        - {name: NCCL_FASTRAK_USE_SNAP, value: "1"}
                        - {name: NCCL_FASTRAK_USE_LLCM, value: "1"}
                        - {name: NCCL_FASTRAK_LLCM_DEVICE_DIRECTORY, value: "/dev/aperture_devices"}
                        - {name: NCCL_FASTRAK_PLUGIN_ACCEPT_TIMEOUT_MS, value: "600000"}
                        - {name: NCCL_FASTRAK_ENABLE_CONTROL_CHANNEL, value: "0"}
                        - {name: NCCL_FASTRAK_ENABLE_HOTPATH_LOGGING, value: "0"}
                        - {name: NCCL_CROSS_NIC, value: "0"}
                        - {name: NCCL_PROTO, value: "Simple,LL128"}
                        - {name: NCCL_MIN_NCHANNELS, value: "4"}
                        - {name: NCCL_BUFFSIZE, value: "8388608"}
                        - {name: NCCL_NET_GDR_LEVEL, value: "PIX"}
                        - {name: NCCL_NVLS_ENABLE, value: "1"}
                        - {name: NCCL_NVLSTREE_MAX_CHUNKSIZE, value: "131072"}
                        - {name: NCCL_P2P_NET_CHUNKSIZE, value: "524288"}
                        - {name: NCCL_P2P_PCI_CHUNKSIZE, value: "524288"}
                        - {name: NCCL_P2P_NVL_CHUNKSIZE, value: "1048576"}
                        - {name: NCCL_TUNER_PLUGIN, value: "libnccl-tuner.so"}
                        - name: NCCL_TUNER_CONFIG_PATH
                          value: /usr/local/nvidia/lib64/a3plus_tuner_config.textproto
                        - name: NCCL_SHIMNET_GUEST_CONFIG_CHECKER_CONFIG_FILE
                          value: /usr/local/nvidia/lib64/a3plus_guest_config.textproto
                        - {name: NCCL_DEBUG, value: "WARN"}
                        - {name: NCCL_DEBUG_SUBSYS, value: "INIT,NET,ENV,COLL,GRAPH"}
                        - {name: CUDA_VISIBLE_DEVICES, value: "0,1,2,3,4,5,6,7"}
                        - {name: LD_LIBRARY_PATH, value: "/usr/local/nvidia/lib64"}
                      resources:
                        limits: {nvidia.com/gpu: 8}
                      volumeMounts:
                        - {name: libraries, mountPath: /usr/local/nvidia/lib64}
                        - {name: aperture-devices, mountPath: /dev/aperture_devices}
                        - {name: shared-memory, mountPath: /dev/shm}
                  volumes:
                    - {name: libraries, hostPath: {path: /home/kubernetes/bin/nvidia/lib64}}
                    - {name: sys, hostPath: {path: /sys}}
                    - {name: proc-sys, hostPath: {path: /proc/sys}}
                    - {name: aperture-devices, hostPath: {path: /dev/aperture_devices}}
                    - {name: shared-memory, emptyDir: {medium: Memory}}
{{- end }}
