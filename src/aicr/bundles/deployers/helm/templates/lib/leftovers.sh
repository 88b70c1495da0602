# still_there DEFAULT_NAMESPACE FILE: prints those objects of a list_objects file that exist.
still_there() {
  local kind version namespace names resource
  awk -v fallback="$1" '{ key = $1 " " $2 " " ($3 == "-" ? fallback : $3); names[key] = names[key] " " $4 }
    END { for (key in names) print key names[key] }' "$2" | sort >"$work/groups"
  while read -r kind version namespace names; do
    resource=$kind
    case $version in */*) resource=$kind.${version#*/}.${version%/*} ;; esac
    IFS=' ' read -r -a names <<<"$names"
    "${KUBECTL[@]}" get "$resource" --namespace "$namespace" --ignore-not-found --output go-template='
      {{- define "object" }}  {{ .kind }} {{ with .metadata.namespace }}{{ . }}/{{ end }}{{ .metadata.name }}
      {{- with .metadata.finalizers }}, with finalizers {{ . }}{{ end }}{{ "\n" }}{{ end }}
      {{- if eq .kind "List" }}{{ range .items }}{{ template "object" . }}{{ end }}
      {{- else }}{{ template "object" . }}{{ end }}' -- "${names[@]}" 2>"$work/error" && continue
    kind_is_gone "$kind" "$version" && continue
    cat "$work/error" >&2
    return 1
  done <"$work/groups"
}

# kubectl says the same of a kind whose CRD is gone and of one whose discovery failed.
kind_is_gone() {
  local answer
  case $2 in */*) ;; *) return 1 ;; esac
  if answer=$("${KUBECTL[@]}" get --raw "/apis/$2" 2>&1); then
    case $answer in *"\"$1\""*) return 1 ;; esac
  else
    case $answer in *'(NotFound)'*) ;; *) return 1 ;; esac
  fi
}

leftovers() {
  local index namespaces=" ${NAMESPACES[*]} "
  for index in ${removed[@]+"${removed[@]}"}; do
    awk '$5 !~ /^delete/' "$work/$index.manifest" | cat - "$work/$index.hooks" >"$work/awaited"
    still_there "${NAMESPACES[index]}" "$work/awaited" || return 1
  done
  # After a prune, the stack still uses the rest.
  [ "$prune" = 0 ] || return 0
  # Each line starts with the namespace that ties the object to this stack. Nothing records which
  # release a CRD from crds/ came with: it shows only in having Helm as manager and no owner.
  # shellcheck disable=SC2016
  "${KUBECTL[@]}" get --all-namespaces --show-managed-fields \
    namespaces,persistentvolumeclaims,validatingwebhookconfigurations,mutatingwebhookconfigurations,customresourcedefinitions \
    --output go-template='{{ range $object := .items }}
      {{- if eq .kind "Namespace" }}{{ .metadata.name }} Namespace {{ .metadata.name }}{{ "\n" }}
      {{- else if eq .kind "PersistentVolumeClaim" }}{{ .metadata.namespace }} {{ .kind }} {{ .metadata.namespace }}/{{ .metadata.name }}{{ "\n" }}
      {{- else if eq .kind "CustomResourceDefinition" }}
        {{- $owner := "*" }}{{ with .metadata.annotations }}{{ $owner = or (index . "meta.helm.sh/release-namespace") "*" }}{{ end }}
        {{- range .metadata.managedFields }}{{ if eq .manager "helm" }}{{ $owner }} {{ $object.kind }} {{ $object.metadata.name }}{{ "\n" }}{{ end }}{{ end }}
      {{- else }}{{ range .webhooks }}{{ with .clientConfig.service }}{{ .namespace }} {{ $object.kind }} {{ $object.metadata.name }}{{ "\n" }}{{ end }}{{ end }}
      {{- end }}{{ end }}' |
    awk -v ours="$namespaces" '$1 == "*" { print "  " $2, $3 ", from the crds/ of a chart, perhaps not of this stack" }
      index(ours, " " $1 " ") { print "  " $2, $3 }'
}

list_leftovers() {
  leftovers >"$work/leftovers" || return 1
  [ -s "$work/leftovers" ] || return 0
  say "Left in the cluster:"
  sort -u "$work/leftovers" >&2
}
