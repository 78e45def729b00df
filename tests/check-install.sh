#!/usr/bin/env bash
# Install the last commit as users do, with fresh libraries, and use it away from the checkout. Needs pipx and curl.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd) scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; rm -rf "$scratch"' EXIT
cd "$scratch"
export ALOFT_HOME=$scratch/releases ALOFT_CACHE=$scratch/cache PIPX_HOME=$scratch/pipx PIPX_BIN_DIR=$scratch/bin

check() {
  "$1" NM_000059.4:c.5946del 'NM_000492.4:c.1624G>T' | grep 'Dominant'
  printf '18\t51076674\t.\tC\tT\n' | "$1" annotate - --assembly GRCh38 | grep 'SMAD4'
  "$1" serve --port "$2" &
  curl --silent --show-error --fail --location --noproxy '*' --retry 30 --retry-delay 1 --retry-connrefused \
    "http://127.0.0.1:$2/search?q=18:51076674:C:T" | grep 'SMAD4' >/dev/null
}

python3 -m venv env
env/bin/pip install --quiet "git+file://$checkout"
check env/bin/aloft-lookup 8471
(env/bin/aloft-build train 2>&1 || true) | grep -F '.[train]'

env/bin/pip wheel --quiet --no-deps "git+file://$checkout"
pipx install --python "$(command -v python3)" ./aloft_lof-*.whl
check bin/aloft-lookup 8472
echo "Both installations work."
