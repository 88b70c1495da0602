# The Job is to see the very values and version that its component got, hand edits included.
prepare_job_chart() {
  local VERSION=''
  chart=$work/job-chart
  cp -R "$here" "$chart" && : >"$chart/values.yaml" || return 1
  if [ "$WATCHES_DIGESTS" = 1 ]; then
    give_digests || return 1
  else
    values[1]=$(as_csv "$main_folder/values.yaml")
  fi
  [ -f "$main_folder/upstream.env" ] || return 0
  # shellcheck source=/dev/null
  VERSION=$(. "$main_folder/upstream.env" && printf '%s' "$VERSION") || return 1
  printf '%s' "$VERSION" >"$work/version"
  values+=(--set-file "aicrChartVersion=$(printf '%s' "$work/version" | sed 's/[\\,]/\\&/g')")
}

# Helm stores a release's values, so the Job gets only the digests of files with a credential.
give_digests() {
  local static editable
  static=$(sha256_of "$main_folder/values.yaml") || return 1
  editable=$(sha256_of "$main_folder/cluster-values.yaml") || return 1
  [ "$NEEDS_VALUES" = 1 ] || values=(--values "$(as_csv "$here/cluster-values.yaml")")
  printf 'aicrValuesDigests: ["%s", "%s"]\n' "$static" "$editable" >"$work/digests.yaml"
  values+=(--values "$(as_csv "$work/digests.yaml")")
}

sha256_of() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -c 1-64
}

# Prints what the Job's newest pod has logged since the last call, or why it has not started.
show_job_progress() {
  local pod waiting
  read -r pod waiting <<POD
$("${KUBECTL[@]}" get pods --namespace "$NAMESPACE" --selector "job-name=$job" \
    --sort-by .metadata.creationTimestamp --output 'jsonpath={range .items[*]}{.metadata.name} {.status.conditions[?(@.reason=="Unschedulable")].message}{.status.containerStatuses[*].state.waiting.message}{"\n"}{end}' \
    2>/dev/null | tail -n 1)
POD
  [ -n "$pod" ] || return 0
  [ "$pod" = "$shown_pod" ] || shown_lines=0
  shown_pod=$pod
  [ "$waiting" = "$shown_waiting" ] || [ -z "$waiting" ] || say "pod $pod cannot start: $waiting"
  shown_waiting=$waiting
  "${KUBECTL[@]}" logs "$pod" --namespace "$NAMESPACE" >"$work/log" 2>/dev/null || return 0
  tail -n "+$((shown_lines + 1))" "$work/log" >&2
  shown_lines=$(($(wc -l <"$work/log")))
}

job_failure() {
  "${KUBECTL[@]}" get job "$job" --namespace "$NAMESPACE" 2>/dev/null \
    --output 'jsonpath={.status.conditions[?(@.type=="Failed")].message}'
}

# step_with_job COMMAND...: runs `helm upgrade`, and shows the Job's log for as long as it takes.
step_with_job() {
  local job state helm status failure='' since=$SECONDS shown_pod='' shown_lines=0 shown_waiting=''
  step "$@" --dry-run=server || return
  read -r job state <<JOB
$(sed -n 's/^# aicr job: //p' "$work/output")
JOB
  case $state in
    '') say "its component renders nothing, so there is nothing to wait for" ;;
    passed) say "nothing changed since Job $job passed" ;;
    resumes) say "waiting for Job $job, which an earlier run started" ;;
    *) say "running Job $job" ;;
  esac
  "$@" >"$work/output" 2>"$work/messages" &
  helm=$!
  while kill -0 "$helm" 2>/dev/null; do
    interruptibly sleep $((SECONDS - since < 60 ? 1 : 5))
    kill -0 "$helm" 2>/dev/null || break
    if [ -z "$job" ] || [ -n "$failure" ]; then continue; fi
    [ "$state" = passed ] || show_job_progress
    failure=$(job_failure)
    # Helm 3 would take another minute to believe it. Stopped, it records the release as failed.
    [ -z "$failure" ] || kill "$helm" 2>/dev/null
  done
  wait "$helm"
  status=$?
  case $state in runs | resumes) show_job_progress ;; esac
  [ "$status" != 0 ] || [ -n "$failure" ] || return 0
  [ -z "$job" ] || failure=$(job_failure)
  if [ -n "$failure" ]; then
    say "Job $job failed; its log is above"
    return "$JOB_FAILED"
  fi
  cat "$work/messages" >&2
  return 1
}
