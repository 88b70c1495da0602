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
