#!/usr/bin/env bash
# Builds Fela as part of another project, from a git URL, without CUDA, MPI and the packages that only its
# programs need.
# Usage: fetch_content.sh SOURCE_FOLDER
source "$(dirname "$0")/common.sh"

# A repository of the files as they are now, committed or not.
git init --quiet --initial-branch=main origin
cp -r "$1"/{CMakeLists.txt,LICENSE,cmake,examples,include,source,tests} origin
git -C origin add --all
git -C origin -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit --quiet -m Snapshot

build_and_run plain -DFELA_URL="file://$scratch/origin" -DFELA_WITH_{CUDA,MPI}=OFF -DWITH_KERNELS=ON \
  -DCMAKE_DISABLE_FIND_PACKAGE_{CLI11,GTest,nlohmann_json}=ON --no-warn-unused-cli
build_and_run kernels
