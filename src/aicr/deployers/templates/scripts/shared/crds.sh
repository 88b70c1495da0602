# Helm never upgrades what is in crds/. `helm template` knows which subcharts are enabled; it runs
# without the chart's templates, which may need a cluster.
apply_owned_crds() {
  local version file subchart
  rm -rf "$work/unpacked" "$work/crds"
  mkdir "$work/unpacked" "$work/crds"
  if [ -d "$chart" ]; then
    cp -R "$chart" "$work/unpacked/chart"
  else
    (cd "$work/unpacked" && gzip -dc "$chart" | tar -xf -)
  fi || return 1
  (cd "$work/unpacked" && find . -type f -path './*/templates/*' ! -path '*/crds/templates/*' \
    ! -name '_*' -exec rm -f {} +) || return 1
  version=$("${KUBECTL[@]}" get --raw /version | sed -n 's/.*"gitVersion": *"\([^"]*\)".*/\1/p') || return 1
  step "${HELM[@]}" template "$RELEASE" "$work"/unpacked/* --namespace "$NAMESPACE" "${values[@]}" \
    --kube-version "$version" --include-crds --output-dir "$work/crds" || return
  : >"$work/crds.yaml"
  (cd "$work/crds" && find . -type f) | grep -E '^\./[^/]+(/charts/[^/]+)*/crds/' | sort >"$work/crd-files"
  while IFS= read -r file; do
    for subchart in ${FOREIGN_CRD_SUBCHARTS[@]+"${FOREIGN_CRD_SUBCHARTS[@]}"}; do
      case $file in */charts/"$subchart"/*) continue 2 ;; esac
    done
    { cat "$work/crds/$file" && printf '\n---\n'; } >>"$work/crds.yaml"
  done <"$work/crd-files"
  list_objects "$work/crds.yaml" >"$work/objects" || return "$HOPELESS"
  [ -s "$work/objects" ] || return 0
  say "applying its CRDs"
  # Client-side apply copies an object into an annotation, which holds at most 256 KiB.
  step "${KUBECTL[@]}" apply --server-side --force-conflicts --field-manager helm \
    --filename "$(as_csv "$work/crds.yaml")" || return
  await_crds
}

# Waits until the CRDs in $work/objects are served. Helm does so only under --wait.
await_crds() {
  local kind name names=() deadline=$((SECONDS + 60)) late
  while read -r kind _ _ name _; do
    [ "$kind" != CustomResourceDefinition ] || names+=("$name")
  done <"$work/objects"
  [ ${#names[@]} -gt 0 ] || return 0
  # `kubectl wait` fails on a CRD that has no conditions yet.
  while :; do
    late=$("${KUBECTL[@]}" get customresourcedefinitions "${names[@]}" --no-headers --output \
      'custom-columns=NAME:.metadata.name,ESTABLISHED:.status.conditions[?(@.type=="Established")].status' |
      awk '$2 != "True" { printf " %s", $1 }') || return 1
    [ -n "$late" ] || return 0
    if [ "$SECONDS" -gt "$deadline" ]; then
      say "error: after 60 s, these CRDs are not established:$late"
      return 1
    fi
    interruptibly sleep 1
  done
}
