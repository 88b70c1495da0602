{{- $values := index .Values "slinky-slurm" | default dict }}
{{- $storage := $values.storage | default dict }}
{{- range $key, $mountPath := dict "home" "/home" "data" "/scratch/fsw" }}
{{- $volume := get $storage $key | default dict }}
{{- $claim := print "shared-" $key }}
{{- if eq (toString $storage.enabled) "true" }}
{{- range $group := list "loginsets" "nodesets" }}
{{- range $name, $set := get $values $group | default dict }}
{{- $claims := list }}
{{- range dig "podSpec" "volumes" list $set }}
{{- $claims = append $claims (dig "persistentVolumeClaim" "claimName" "" .) }}
{{- end }}
{{- if and (dig "enabled" true $set) (not (has $claim $claims)) }}
{{- fail (printf "%s.%s does not use the claim %s: add it to podSpec.volumes, and mount it at %s in the volumeMounts of login or slurmd" $group $name $claim $mountPath) }}
{{- end }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $claim }}
  namespace: {{ $.Release.Namespace | quote }}
  # Users' files outlive the release.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  accessModes: [ReadWriteMany]
  storageClassName: {{ required "name a ReadWriteMany class with --shared-storage-class" $volume.storageClassName | quote }}
  resources:
    requests:
      storage: {{ $volume.size | default "100Gi" | quote }}
{{- else if $volume.storageClassName }}
{{- fail "a shared storage class is named, but storage.enabled is not true" }}
{{- end }}
{{- end }}
