# Helm keeps a release's record in its namespace, so that must exist first; and it adopts an
# object that exists only if the object is marked as the release's own.
prepare_own_namespace() {
  local owner
  step "${HELM[@]}" template "$RELEASE" "$chart" --namespace "$NAMESPACE" "${values[@]}" || return
  grep -q Namespace "$work/output" || return 0
  list_objects "$work/output" >"$work/objects" || return "$HOPELESS"
  grep -q "^Namespace v1 [^ ]* $NAMESPACE " "$work/objects" || return 0
  create_namespace=false
  owner=$("${KUBECTL[@]}" get namespace "$NAMESPACE" --ignore-not-found \
    --output 'jsonpath={.kind}:{.metadata.annotations.meta\.helm\.sh/release-name}') || return 1
  case $owner in
    Namespace:?*) return 0 ;;
    Namespace:) say "namespace $NAMESPACE exists, and becomes part of this release" ;;
  esac
  "${KUBECTL[@]}" apply --server-side --force-conflicts --field-manager helm --filename - \
    >/dev/null <<MANIFEST || return 1
apiVersion: v1
kind: Namespace
metadata:
  name: "$NAMESPACE"
  labels:
    app.kubernetes.io/managed-by: Helm
  annotations:
    meta.helm.sh/release-name: "$RELEASE"
    meta.helm.sh/release-namespace: "$NAMESPACE"
MANIFEST
}
