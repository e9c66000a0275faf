#!/usr/bin/env bash
# Installs a build, moves the installation, and uses it from a project that has enabled only C++.
# Usage: find_package.sh BUILD_FOLDER
source "$(dirname "$0")/common.sh"

cmake --install "$1" --prefix "$scratch/installed" >/dev/null
mv installed moved
[[ ! -e $1/bin/fela ]] || moved/bin/fela --help

build_and_run plain -DCMAKE_PREFIX_PATH="$scratch/moved"
build_and_run kernels -DWITH_KERNELS=ON
