#!/usr/bin/env bash
# Unpacks what CPack makes, and solves a system with the command in it.
# Usage: cpack.sh BUILD_FOLDER TGZ|DEB
source "$(dirname "$0")/common.sh"

if [[ $2 == DEB ]] && ! hash dpkg-shlibdeps file; then
  echo "Skipped: it needs dpkg-dev and file."
  exit 77
fi

cpack --config "$1/CPackConfig.cmake" -G "$2" -B .
if [[ $2 == DEB ]]; then
  dpkg-deb --field fela_*.deb Depends | grep 'libpng.*zlib'
  dpkg-deb --extract fela_*.deb .
  cd usr
else
  tar --extract --file fela-*.tar.gz --strip-components=1
fi

printf '%s\n' '%%MatrixMarket matrix coordinate real symmetric' '2 2 3' '1 1 3' '2 1 -1' '2 2 3' >A.mtx
bin/fela solve A.mtx --output x.mtx
tail -n 2 x.mtx | awk '($1 - 0.5) ^ 2 < 1e-16 { ++right } END { exit right != 2 }'
