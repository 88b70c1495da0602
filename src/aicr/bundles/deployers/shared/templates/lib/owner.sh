# owner_in_survey NAMESPACE RELEASE: prints none, ours, other (another stack) or unmanaged.
owner_in_survey() {
  local status
  if ! status=$(status_in "$1/$2" "$work/all"); then
    echo none
  elif status_in "$1/$2" "$work/ours" >/dev/null; then
    echo ours
  elif status_in "$1/$2" "$work/others" >/dev/null; then
    echo other
  elif [ "$status" = uninstalled ]; then
    echo none
  else
    echo unmanaged
  fi
}

# survey_release NAMESPACE RELEASE: survey_releases for that one alone.
survey_release() {
  local scope=(--namespace "$1" --filter "^$2\$")
  : >"$work/ours"
  : >"$work/others"
  list_releases "${scope[@]}" >"$work/all" || return 1
  [ -s "$work/all" ] || return 0
  list_releases "${scope[@]}" --selector "$STACK_LABEL=$STACK" >"$work/ours" || return 1
  [ -s "$work/ours" ] || list_releases "${scope[@]}" --selector "$STACK_LABEL" >"$work/others"
}

# check_owner NAMESPACE RELEASE HOW_TO_TAKE_OVER VALUES_FLAG..., after a survey.
check_owner() {
  local whose
  case $(owner_in_survey "$1" "$2") in
    other) whose="belongs to another stack (see its label $STACK_LABEL)" ;;
    unmanaged) whose="was not installed by this stack (it has no label $STACK_LABEL)" ;;
    *) return 0 ;;
  esac
  if [ "$take_over" = 1 ]; then
    say "taking over release $1/$2, which $whose"
  else
    say "error: release $1/$2 $whose"
  fi
  show_lost_values "$1" "$2" "${@:4}"
  [ "$take_over" = 0 ] || return 0
  say "  Carry over the values that you need, then $3 to make it part of $STACK." \
    "To keep it as it is, bundle without its component."
  return 1
}

# check_namespace NAMESPACE RELEASE, after survey_releases.
check_namespace() {
  local elsewhere
  ! status_in "$1/$2" "$work/all" >/dev/null || return 0
  elsewhere=$(awk -F '[/ ]' -v name="$2" '$2 == name { print $1; exit }' "$work/ours")
  [ -n "$elsewhere" ] || return 0
  say "error: $2 is installed in namespace $elsewhere, and this bundle would add a second" \
    "one in $1; remove the first, or bundle it with its old namespace"
  return 1
}

# show_lost_values NAMESPACE RELEASE VALUES_FLAG...: names their keys only, as a script cannot tell
# which values are credentials. Helm is the only YAML parser at hand, so a throwaway chart compares.
show_lost_values() {
  local chart=$work/lost-values lost command="helm get values $2 --namespace $1"
  mkdir -p "$chart/templates"
  printf 'apiVersion: v2\nname: lost-values\nversion: 0.1.0\n' >"$chart/Chart.yaml"
  cat >"$chart/templates/lost.yaml" <<'TEMPLATE'
{{- define "lost" }}
{{- range $key, $old := .old }}
{{- $path := print $.path (regexMatch "^[\\w-]+$" $key | ternary $key (toJson $key)) }}
{{- $new := get $.new $key }}
{{- if kindIs "map" $old }}
{{- include "lost" (dict "old" $old "new" (kindIs "map" $new | ternary $new dict) "path" (print $path ".")) }}
{{- else if not (hasKey $.new $key) }}
# lost {{ $path }} (dropped)
{{- else if ne (toJson $old) (toJson $new) }}
# lost {{ $path }} (changed)
{{- end }}
{{- end }}
{{- end }}
compared: true
{{- include "lost" (dict "old" (.Files.Get "installed.json" | fromJson) "new" .Values.AsMap "path" "") }}
TEMPLATE
  if ! "${HELM[@]}" get values "$2" --namespace "$1" --output json >"$chart/installed.json" ||
    ! lost=$("${HELM[@]}" template "$chart" "${@:3}" | sed -n 's/^# lost /    /p'); then
    say "  Could not tell which values it would lose; see: $command"
  elif [ -n "$lost" ]; then
    say "  Taking it over loses these values, which \`$command\` shows:"
    say "$lost"
  else
    say "  Taking it over loses no value."
  fi
}
