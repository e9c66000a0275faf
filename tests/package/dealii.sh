#!/usr/bin/env bash
# Builds a copy of step-9 as a deal.II project of its own, with deal.II's assertions, against an installation.
# Usage: dealii.sh BUILD_FOLDER SOURCE_FOLDER
source "$(dirname "$0")/common.sh"

cmake --install "$1" --prefix "$scratch/installed" >/dev/null
cp -r "$2/examples/step-9" project
consumer=project
build_and_run step-9 -DCMAKE_PREFIX_PATH="$scratch/installed" -DCMAKE_BUILD_TYPE=Debug
