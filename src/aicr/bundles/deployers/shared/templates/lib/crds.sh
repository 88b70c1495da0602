# Left to itself, Helm never upgrades what is in crds/, and a first install by Helm 4 overwrites a
# CRD that is already there. So those that the release owns are applied, and others only created.
install_crds() {
  local file subchart group
  render_crds || return
  : >"$work/owned.yaml"
  : >"$work/foreign.yaml"
  while IFS= read -r file; do
    group=owned
    [ "$OWNS_CRDS" = 1 ] || group=foreign
    for subchart in ${FOREIGN_CRD_SUBCHARTS[@]+"${FOREIGN_CRD_SUBCHARTS[@]}"}; do
      case $file in */charts/"$subchart"/*) group=foreign ;; esac
    done
    { cat "$work/crds/$file" && printf '\n---\n'; } >>"$work/$group.yaml" || return 1
  done <"$work/crd-files"
  list_objects "$work/owned.yaml" >"$work/objects" || return "$HOPELESS"
  if [ -s "$work/objects" ]; then
    say "applying its CRDs"
    # Client-side apply copies an object into an annotation, which holds at most 256 KiB.
    step "${KUBECTL[@]}" apply --server-side --force-conflicts --field-manager helm \
      --filename "$(as_csv "$work/owned.yaml")" || return
  fi
  list_objects "$work/foreign.yaml" >"$work/foreign" || return "$HOPELESS"
  if [ -s "$work/foreign" ] && ! interruptibly "${KUBECTL[@]}" create --field-manager helm \
    --filename "$(as_csv "$work/foreign.yaml")" >/dev/null 2>"$work/messages"; then
    if grep -Ev '\(AlreadyExists\)|^Warning' "$work/messages" >&2; then return 1; fi
  fi
  cat "$work/foreign" >>"$work/objects"
  await_crds
}

# Lists in $work/crd-files the crds/ of the chart and of its enabled subcharts. `helm template`
# knows which those are; it runs without the chart's templates, which may need a cluster.
render_crds() {
  local version
  : >"$work/crd-files"
  rm -rf "$work/unpacked" "$work/crds"
  mkdir "$work/unpacked" "$work/crds"
  if [ -d "$chart" ]; then
    cp -R "$chart" "$work/unpacked/chart"
  else
    gzip -dc "$chart" | (cd "$work/unpacked" && tar -xf - && cat >/dev/null)
  fi || return 1
  [ -n "$(find "$work/unpacked" -name crds -o -name '*.tgz')" ] || return 0
  (cd "$work/unpacked" && find . -type f -path './*/templates/*' ! -path '*/crds/templates/*' \
    ! -name '_*' -exec rm -f {} +) || return 1
  version=$("${KUBECTL[@]}" get --raw /version | sed -n 's/.*"gitVersion": *"\([^"]*\)".*/\1/p') ||
    return 1
  step "${HELM[@]}" template "$RELEASE" "$work"/unpacked/* --namespace "$NAMESPACE" "${values[@]}" \
    --kube-version "$version" --include-crds --output-dir "$work/crds" || return
  (cd "$work/crds" && find . -type f) | awk '/^\.\/[^\/]+(\/charts\/[^\/]+)*\/crds\//' |
    sort >"$work/crd-files"
}

# Waits until the CRDs in $work/objects are served. Helm does so only under --wait.
await_crds() {
  local kind name names=() deadline=$((SECONDS + 60)) late announced=0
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
    [ "$announced" = 1 ] || say "waiting for CRDs to be established:$late"
    announced=1
    interruptibly sleep 1
  done
}
