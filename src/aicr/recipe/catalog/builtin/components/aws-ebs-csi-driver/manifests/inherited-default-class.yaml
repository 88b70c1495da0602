{{- /*
The driver's release is about to take the default mark off its class. Where that is the cluster's
only default, other workloads' claims rely on it, so a copy takes over. The copy is made once, and
then belongs to the cluster.
*/ -}}
{{- $mark := "storageclass.kubernetes.io/is-default-class" }}
{{- $defaults := list }}
{{- range (lookup "storage.k8s.io/v1" "StorageClass" "" "").items }}
{{- $marks := pick (.metadata.annotations | default dict) $mark "storageclass.beta.kubernetes.io/is-default-class" }}
{{- if has "true" (values $marks) }}
{{- $defaults = append $defaults . }}
{{- end }}
{{- end }}
{{- if and (eq (len $defaults) 1) (eq (first $defaults | default dict | dig "metadata" "name" "") "ebs-csi-default-sc") }}
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: ebs-csi-inherited-default
  annotations:
    {{ $mark }}: "true"
    helm.sh/resource-policy: keep
{{ omit (first $defaults) "apiVersion" "kind" "metadata" | toYaml }}
{{- end }}
