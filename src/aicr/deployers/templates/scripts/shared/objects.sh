# Prints "kind apiVersion namespace name fate" for each object in a file of manifests, with "-"
# for no namespace. The fate is what an uninstall does: keep, delete, or delete-claims.
list_objects() {
  grep -Eqv '^[[:space:]]*(#.*|---.*)?$' "$1" || return 0
  # With --local, kubectl only parses, so a kind need not be known to the cluster.
  "${KUBECTL[@]}" annotate --local --overwrite --filename - aicr.run/listed=true --output go-template='
    {{- .kind }} {{ .apiVersion }} {{ or .metadata.namespace "-" }} {{ or .metadata.name "-" }}
    {{- if eq (print (index .metadata.annotations "helm.sh/resource-policy")) "keep" }} keep
    {{- else if ne .kind "StatefulSet" }} delete
    {{- else if eq (print .spec.persistentVolumeClaimRetentionPolicy.whenDeleted) "Delete" }} delete-claims
    {{- else }} delete{{ end }}{{ "\n" }}' <"$1"
}
