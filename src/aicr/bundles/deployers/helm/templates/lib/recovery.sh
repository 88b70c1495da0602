release_status() {
  list_releases --namespace "$NAMESPACE" --filter "^$RELEASE\$" | awk '{ print $2 }'
}

# Helm refuses to touch a release whose last revision is pending. Dropping that revision's record
# deletes no object: the next upgrade adopts whatever the killed run had made.
recover_release() {
  local store=${HELM_DRIVER:-secret} since=$SECONDS status record created announced=0
  while :; do
    status=$(release_status) || return 1
    case $status in
      pending-*) ;;
      uninstalling)
        say "error: $RELEASE is half removed; finish with undeploy.sh, then deploy again"
        return "$HOPELESS"
        ;;
      *)
        pending_is_dead=0
        return 0
        ;;
    esac
    record=$("${KUBECTL[@]}" get "$store" --namespace "$NAMESPACE" \
      --selector "owner=helm,name=$RELEASE,status=$status" --sort-by .metadata.creationTimestamp \
      --output 'jsonpath={range .items[*]}{.metadata.name} {.metadata.labels.createdAt}{"\n"}{end}' |
      tail -n 1) || return 1
    created=${record#* }
    case $created in '' | *[!0-9]*) created=$(date +%s) ;; esac
    # With no dead run's lease to show for it, this may be someone's Helm at work. Helm gives its
    # timeout once each to the hooks before, the workloads and the hooks after.
    if [ -n "$record" ] && { [ "$pending_is_dead" = 1 ] || [ $(($(date +%s) - created)) -gt $((3 * TIMEOUT)) ]; }; then
      say "a run that was killed left $RELEASE $status; dropping that revision"
      "${KUBECTL[@]}" delete "$store" "${record% *}" --namespace "$NAMESPACE" >/dev/null || return 1
      return 0
    fi
    if [ $((SECONDS - since)) -gt $((3 * TIMEOUT + 5)) ]; then
      say "error: $RELEASE stays $status; see: helm history $RELEASE --namespace $NAMESPACE"
      return "$HOPELESS"
    fi
    [ "$announced" = 1 ] ||
      say "$RELEASE is $status under a Helm that no bundle started; waiting up to $((3 * TIMEOUT)) s." \
        "If that Helm is dead: kubectl delete $store ${record% *} --namespace $NAMESPACE"
    announced=1
    interruptibly sleep 2
  done
}
