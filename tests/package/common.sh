# shellcheck shell=bash
# Moves into a scratch folder that is removed at the end.
set -euo pipefail

consumer=$(realpath "$(dirname "${BASH_SOURCE[0]}")/consumer")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Usage: build_and_run PROGRAM [CMAKE_OPTION...]
build_and_run() {
  cmake -S "$consumer" -B build "${@:2}"
  cmake --build build --target "$1"
  "build/$1"
}
