# Names each GPU node that lacks NODE_LABEL. A node has a GPU if it offers one or matches a selector.
unlabelled_gpu_nodes() {
  local selector
  "${KUBECTL[@]}" get nodes --selector "$NODE_LABEL_MISSING" \
    --output 'jsonpath={range .items[?(@.status.allocatable.nvidia\.com/gpu)]}{.metadata.name}{"\n"}{end}' ||
    return 1
  for selector in "${GPU_NODE_SELECTORS[@]}"; do
    "${KUBECTL[@]}" get nodes --selector "$selector,$NODE_LABEL_MISSING" \
      --output 'jsonpath={range .items[*]}{.metadata.name}{"\n"}{end}' || return 1
  done
}

check_node_label() {
  local nodes
  [ -n "$NODE_LABEL" ] || return 0
  nodes=$(unlabelled_gpu_nodes | sort -u) || {
    say "error: cannot tell which GPU nodes lack the label $NODE_LABEL"
    return 1
  }
  [ -n "$nodes" ] || return 0
  say "These GPU nodes lack the label $NODE_LABEL, so $NODE_LABEL_USER will not run on them:"
  say "$(printf '%s\n' "$nodes" | sed 's/^/  /')"
  [ "$allow_unlabelled" = 0 ] || return 0
  say "error: put the label in their node pool's definition, or go on with --allow-unlabelled-nodes"
  return 1
}
