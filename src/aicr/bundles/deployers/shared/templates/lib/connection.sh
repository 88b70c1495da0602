# A value runs up to the next " --", so that a path may hold spaces.
read_kubeconfig_flag() {
  local rest=$1 flag value
  say "warning: KUBECONFIG_FLAG is deprecated; set KUBE_CONTEXT and KUBECONFIG"
  while rest=${rest#"${rest%%[! ]*}"} && [ -n "$rest" ]; do
    flag=${rest%% --*}
    rest=${rest#"$flag"}
    value=${flag#*[= ]}
    value=${value#"${value%%[! ]*}"}
    value=${value%"${value##*[! ]}"}
    [ -n "$value" ] || die "KUBECONFIG_FLAG gives no value for '$flag'"
    case $flag in
      --kubeconfig[=\ ]*) export KUBECONFIG="$value" ;;
      --kube-context[=\ ]* | --context[=\ ]*)
        [ "${KUBE_CONTEXT:-$value}" = "$value" ] ||
          die "KUBE_CONTEXT is '$KUBE_CONTEXT', but KUBECONFIG_FLAG names '$value'; unset one"
        KUBE_CONTEXT=$value
        ;;
      *) die "KUBECONFIG_FLAG may hold only --kubeconfig and --kube-context, not '$flag'" ;;
    esac
  done
}

# Sets the HELM and KUBECTL commands. Both name the context, so that a `kubectl config
# use-context` in another terminal cannot move a run to another cluster.
connect() {
  local name
  for name in helm kubectl; do
    command -v "$name" >/dev/null || die "$name is not on PATH"
  done
  for name in HELM_KUBEAPISERVER HELM_KUBETOKEN HELM_KUBEASUSER HELM_KUBEASGROUPS; do
    [ -z "${!name:-}" ] || die "$name would reach Helm but not kubectl; put it in a kubeconfig"
  done
  [ -z "${KUBECONFIG_FLAG:-}" ] || read_kubeconfig_flag "$KUBECONFIG_FLAG"
  unset KUBECONFIG_FLAG
  KUBE_CONTEXT=${KUBE_CONTEXT:-${HELM_KUBECONTEXT:-$(kubectl config current-context 2>/dev/null)}}
  export KUBE_CONTEXT
  # Both programs are over in a moment, and would spend a fifth of it collecting garbage.
  export GOGC=${GOGC:-400}
  HELM=(helm)
  KUBECTL=(kubectl)
  if [ -n "$KUBE_CONTEXT" ]; then
    HELM+=("--kube-context=$KUBE_CONTEXT")
    # In a pod, where there is no context, --request-timeout makes kubectl forget the cluster.
    KUBECTL+=("--context=$KUBE_CONTEXT" --request-timeout=120s)
  elif [ -z "${KUBERNETES_SERVICE_HOST:-}" ]; then
    die "no Kubernetes context is selected; set KUBE_CONTEXT, or KUBECONFIG"
  fi
}

# Prints "namespace/name status" for each release that the given flags of `helm list` select.
# No one flag means "in any state" to both Helm 3 and Helm 4.
list_releases() {
  "${HELM[@]}" list --deployed --failed --pending --uninstalling --uninstalled \
    --max 100000 --no-headers "$@" |
    awk -F '\t' 'NF > 4 { gsub(/ /, ""); print $2 "/" $1, $5 }'
}

# Prints the status of namespace/name in such a list, and fails if it is not there.
status_in() {
  awk -v release="$1" '$1 == release { print $2; found = 1 } END { exit !found }' "$2"
}

# Writes such lists to $work: all, ours, and others (those with another stack's label).
survey_releases() {
  if ! list_releases --all-namespaces >"$work/all" ||
    ! list_releases --all-namespaces --selector "$STACK_LABEL=$STACK" >"$work/ours" ||
    ! list_releases --all-namespaces --selector "$STACK_LABEL,$STACK_LABEL!=$STACK" >"$work/others"; then
    die "cannot list the releases in context '$KUBE_CONTEXT'; nothing was changed"
  fi
}
