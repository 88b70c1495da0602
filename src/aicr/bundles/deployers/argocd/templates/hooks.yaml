{{- /* What every Application has besides its release. The release's name says which one this is. */ -}}
{{- $hooks := .Files.Get "hooks.json" | fromJson }}
{{- $bundled := get $hooks.stamps .Release.Name }}
{{- if ne $bundled .Values.bundledStamp }}
  {{- fail (printf "the Application %s is from another bundle than this revision of the repository (stamps %s and %q); this passes once its parent has synced" .Values.application .Values.bundledStamp $bundled) }}
{{- end }}
{{- if .Values.await }}
{{- $items := append $hooks.items (dict "key" (print .Release.Name ".json") "path" "spec.json") }}
{{- $pod := $hooks.spec.template.spec }}
{{- $_ := set $pod "serviceAccountName" .Values.await }}
{{- $_ := set $pod "volumes" (list (dict "name" "code" "configMap" (dict "name" .Values.await "items" $items))) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ print .Values.application "-await" | quote }}
  namespace: {{ quote $hooks.namespace }}
  labels: {{ toJson $hooks.labels }}
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/sync-wave: "-1000000"
    # Argo CD loses a retry that has to begin by deleting a leftover hook.
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded,HookFailed
spec: {{ toJson $hooks.spec }}
---
# Hooks are left out of the diff. With this, every change to the component starts a sync.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ print .Release.Name "-aicr-stamp" | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson $hooks.labels }}
data:
  stamp: {{ quote .Values.stamp }}
{{- with get $hooks.markers .Release.Name }}
---
# Written once all else is Healthy, which is what later Applications wait for.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ quote . }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ merge (dict "aicr.run/stamp" $.Values.stamp) $hooks.labels | toJson }}
  annotations:
    argocd.argoproj.io/hook: PostSync
    argocd.argoproj.io/sync-wave: "1000001"
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
{{- end }}
{{- end }}
