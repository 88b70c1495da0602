say() { printf '%s\n' "$*" >&2; }

die() {
  say "error: $*"
  exit 1
}

need_number() {
  case $2 in
    '' | *[!0-9]* | 0?* | ??????????*) die "$1 takes a whole number, not '$2'" ;;
  esac
}

make_work_folder() {
  work=$(mktemp -d "${TMPDIR:-/tmp}/aicr.XXXXXX") || die "cannot make a temporary folder"
  work=$(CDPATH='' cd -- "$work" && pwd) || exit 1
}

# Bash holds a trap back until a foreground command ends, but leaves `wait` at once.
interruptibly() {
  "$@" &
  wait $!
}

stop_children() {
  local child
  for child in $(jobs -p); do kill "$child" 2>/dev/null; done
  wait
}

# Helm answers SIGTERM by recording the release as failed, so the next run finds nothing pending.
on_interrupt() {
  trap '' INT TERM HUP
  stop_children
  say "interrupted; run it again to pick up from here"
  exit 130
}
