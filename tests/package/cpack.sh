#!/usr/bin/env bash
# Unpacks what CPack makes, and solves a system with the command in it.
# Usage: cpack.sh BUILD_FOLDER
source "$(dirname "$0")/common.sh"

cpack --config "$1/CPackConfig.cmake" -B .
tar --extract --file fela-*.tar.gz --strip-components=1

printf '%s\n' '%%MatrixMarket matrix coordinate real symmetric' '2 2 3' '1 1 3' '2 1 -1' '2 2 3' >A.mtx
bin/fela solve A.mtx --output x.mtx
tail -n 2 x.mtx | awk '($1 - 0.5) ^ 2 < 1e-16 { ++right } END { exit right != 2 }'
