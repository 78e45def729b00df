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

# Wheels alone must do. pip takes only the platform tags that it is given, and Linux has several.
for platform in "manylinux_2_28_x86_64 manylinux2014_x86_64" "manylinux_2_28_aarch64 manylinux2014_aarch64" \
  macosx_14_0_arm64 macosx_14_0_x86_64; do
  for python in 3.11 3.12 3.13 3.14; do
    env/bin/pip download --quiet --dest wheels --only-binary=:all: --python-version "$python" \
      $(printf -- '--platform %s ' $platform) "$(echo ./aloft_lof-*.whl)[train]"
  done
done
echo "Both installations work, and every library has wheels."
