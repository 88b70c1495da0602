# check_values FOLDER REQUIRED_VALUES: Helm is the only YAML parser at hand, so a
# throwaway chart looks at the values.
check_values() {
  local folder=$1 required=$2 chart=$work/values-check missing name
  [ -n "$required" ] || grep -qv '^#' "$folder/cluster-values.yaml" || [ $? -ne 1 ] || return 0
  mkdir -p "$chart/templates"
  printf 'apiVersion: v2\nname: values-check\nversion: 0.1.0\n' >"$chart/Chart.yaml"
  printf '%s' "${required:-"{}"}" >"$chart/required.json"
  cat >"$chart/templates/missing.yaml" <<'TEMPLATE'
checked: true
{{- range $name, $steps := .Files.Get "required.json" | fromJson }}
{{- $value := $.Values.AsMap }}
{{- range $step := $steps }}
{{- if and (kindIs "map" $value) (kindIs "string" $step) }}{{ $value = index $value $step }}
{{- else if and (kindIs "slice" $value) (kindIs "float64" $step) (lt (int $step) (len $value)) }}{{ $value = index $value (int $step) }}
{{- else }}{{ $value = "" }}{{ end }}
{{- end }}
{{- if has (toJson $value) (list "null" "\"\"" "[]" "{}") }}
# missing {{ replace "\n" " " $name }}
{{- end }}
{{- end }}
TEMPLATE
  missing=$("${HELM[@]}" template "$chart" --values "$(as_csv "$folder/values.yaml")" \
    --values "$(as_csv "$folder/cluster-values.yaml")" | sed -n 's/^# missing //p') || {
    say "error: Helm cannot read the values in $folder"
    return 1
  }
  [ -n "$missing" ] || return 0
  printf '%s\n' "$missing" | while IFS= read -r name; do
    say "error: $name is required and is empty; set it in $folder/cluster-values.yaml"
  done
  return 1
}

# Helm reads the argument of --values as a line of CSV.
as_csv() {
  printf '"%s"' "$(printf '%s' "$1" | sed 's/"/""/g')"
}

# check_owner NAMESPACE RELEASE, after survey_releases.
check_owner() {
  local elsewhere
  if status_in "$1/$2" "$work/others" >/dev/null; then
    if [ "$take_over" = 0 ]; then
      say "error: release $1/$2 belongs to another stack (see its label $STACK_LABEL);" \
        "--take-over makes it part of $STACK"
      return 1
    fi
    say "taking over release $1/$2 from another stack"
  elif ! status_in "$1/$2" "$work/all" >/dev/null; then
    elsewhere=$(awk -F '[/ ]' -v name="$2" '$2 == name { print $1; exit }' "$work/ours")
    if [ -n "$elsewhere" ]; then
      say "error: $2 is installed in namespace $elsewhere, and this bundle would add a second" \
        "one in $1; remove the first, or bundle it with its old namespace"
      return 1
    fi
  elif ! status_in "$1/$2" "$work/ours" >/dev/null; then
    say "release $1/$2 exists and belongs to no stack; it becomes part of $STACK"
  fi
}
