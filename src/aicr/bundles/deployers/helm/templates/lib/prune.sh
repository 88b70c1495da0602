PRUNE_SECONDS=600

# Prints namespace/name for each release that has this stack's label and is not in the bundle.
extra_releases() {
  local release index
  while read -r release _; do
    for index in "${!RELEASES[@]}"; do
      [ "$release" != "${NAMESPACES[index]}/${RELEASES[index]}" ] || continue 2
    done
    printf '%s\n' "$release"
  done <"$work/ours"
}

# Puts the extra releases in the place of the bundle's. Nothing records what they needed, so each is
# taken to need all that were first installed before it.
turn_to_extra_releases() {
  local release since count=0
  : >"$work/extra"
  for release in $(extra_releases); do
    [[ -z $only || $only == *" $release "* ]] || continue
    since=$("${HELM[@]}" get all "${release#*/}" --namespace "${release%/*}" \
      --template '{{ .Release.Info.FirstDeployed.UnixNano }}') ||
      die "cannot read release $release; nothing was changed"
    printf '%s %s\n' "$since" "$release" >>"$work/extra"
  done
  sort -n -o "$work/extra" "$work/extra" || die "cannot sort the releases; nothing was changed"
  bundle_namespaces=" ${NAMESPACES[*]} "
  needs='may need'
  RELEASES=() NAMESPACES=() NEEDS=('') TIMEOUTS=()
  while read -r _ release; do
    RELEASES+=("${release#*/}")
    NAMESPACES+=("${release%/*}")
    TIMEOUTS+=("$PRUNE_SECONDS")
    NEEDS+=("$count")
    count=$((count + 1))
  done <"$work/extra"
}

holds_a_bundle_namespace() {
  awk -v used="$bundle_namespaces" '$1 == "Namespace" && $5 != "keep" && index(used, " " $4 " ") {
    found = 1 } END { exit !found }' "$work/$1.manifest"
}
