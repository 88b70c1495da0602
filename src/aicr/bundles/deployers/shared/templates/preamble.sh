@LINE_ENDS@
set -uo pipefail

@SETTINGS@
# This script may have been started through a link.
script=${BASH_SOURCE[0]}
while [ -L "$script" ]; do
  link=$(readlink -- "$script") || exit 1
  case $link in /*) script=$link ;; *) script=$(dirname -- "$script")/$link ;; esac
done
library=$(dirname -- "$script")/@LIBRARY@
if [ ! -f "$library" ]; then
  echo "error: $library is missing; run this script in its whole bundle, or bundle again" >&2
  exit 1
fi
# shellcheck source-path=SCRIPTDIR source=@LIBRARY@
. -- "$library" || exit 1
