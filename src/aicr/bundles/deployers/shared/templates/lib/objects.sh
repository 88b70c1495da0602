# Prints "kind apiVersion namespace name fate" for each object in a file of manifests, with "-"
# for no namespace. The fate is what an uninstall does: keep, delete, delete-claims, or unclear
# (a resource policy other than "keep": Helm 4.2 leaves such an object, but does not promise to).
list_objects() {
  grep -Eqv '^[[:space:]]*(#.*|---.*)?$' "$1" || return 0
  # With --local, kubectl only parses, so a kind need not be known to the cluster.
  # shellcheck disable=SC2016
  "${KUBECTL[@]}" annotate --local --overwrite --filename - aicr.run/listed=true --output go-template='
    {{- .kind }} {{ .apiVersion }} {{ or .metadata.namespace "-" }} {{ or .metadata.name "-" }}
    {{- $policy := print (index .metadata.annotations "helm.sh/resource-policy") }}
    {{- if eq $policy "keep" }} keep
    {{- else if ne $policy "<nil>" }} unclear
    {{- else if ne .kind "StatefulSet" }} delete
    {{- else if eq (print .spec.persistentVolumeClaimRetentionPolicy.whenDeleted) "Delete" }} delete-claims
    {{- else }} delete{{ end }}{{ "\n" }}' <"$1"
}
