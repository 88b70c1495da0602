{{- $values := index .Values "kubeflow-trainer" | default dict }}
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  name: torch-distributed
  labels: {trainer.kubeflow.org/framework: torch}
spec:
  mlPolicy:
    numNodes: 1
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
                spec:
                  {{- with $values.acceleratedNodeSelector }}
                  nodeSelector: {{ toJson . }}
                  {{- end }}
                  {{- with $values.acceleratedTolerations }}
                  tolerations: {{ toJson . }}
                  {{- end }}
                  containers:
                    - name: node
                      image: docker.io/pytorch/pytorch:2.11.0-cuda12.8-cudnn9-runtime@sha256:eee11b3b3872a8c838e35ef48f08b2d5def2080902c7f666831310ca1a0ef2be
