# Helm records a killed run and a live one alike, as pending. A Lease tells them apart: whoever
# works on a release holds one and keeps touching it. It is in `default`, which always exists.
LEASE_SECONDS=${AICR_LEASE_SECONDS:-30}
need_number AICR_LEASE_SECONDS "$LEASE_SECONDS"
lease=''
heartbeat=''

lease_manifest() {
  printf '{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
    "metadata": {"name": "%s", "resourceVersion": "%s"}}' "$1" "$2"
}

# take_lease NAMESPACE RELEASE PATIENCE: returns 2 if the lease was taken from a dead run.
take_lease() {
  local name=aicr.$1.$2 deadline=$((SECONDS + $3 + LEASE_SECONDS)) seen='' since=0 version outcome=0
  until lease_manifest "$name" '' |
    "${KUBECTL[@]}" create --namespace default --filename - >"$work/lease.log" 2>&1; do
    if ! grep -q AlreadyExists "$work/lease.log"; then
      cat "$work/lease.log" >&2
      return 1
    fi
    version=$("${KUBECTL[@]}" get lease "$name" --namespace default --ignore-not-found \
      --output 'jsonpath={.metadata.resourceVersion}') || return 1
    [ -n "$version" ] || continue
    [ -n "$seen" ] || say "another run holds $2; waiting until it ends or is silent for $LEASE_SECONDS s"
    if [ "$version" != "$seen" ]; then
      seen=$version
      since=$SECONDS
    elif [ $((SECONDS - since)) -gt "$LEASE_SECONDS" ] && lease_manifest "$name" "$version" |
      sed 's/"metadata": {/&"annotations": {"aicr.run\/beat": "taken-'"$version"'"}, /' |
      "${KUBECTL[@]}" replace --namespace default --filename - >/dev/null; then
      outcome=2
      break
    fi
    if [ "$SECONDS" -gt $((deadline + 2)) ]; then
      say "error: another run is still working on $2 (Lease default/$name)"
      return 1
    fi
    interruptibly sleep 1
  done
  lease=$name
  keep_lease_alive >/dev/null 2>&1 &
  heartbeat=$!
  return "$outcome"
}

keep_lease_alive() {
  local beat=0
  trap 'stop_children; exit' TERM
  while interruptibly sleep $((LEASE_SECONDS / 6 + 1)) && kill -0 $$; do
    beat=$((beat + 1))
    interruptibly "${KUBECTL[@]}" annotate lease "$lease" --namespace default --overwrite \
      "aicr.run/beat=$$-$beat"
  done
}

drop_lease() {
  [ -n "$lease" ] || return 0
  kill "$heartbeat" 2>/dev/null
  wait "$heartbeat" 2>/dev/null
  "${KUBECTL[@]}" delete lease "$lease" --namespace default --ignore-not-found --wait=false \
    >/dev/null || say "warning: Lease default/$lease is left; the next run will take it over"
  lease=''
}
