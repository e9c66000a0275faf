#!/usr/bin/env bash
# Fails if a tutorial's page quotes a line that its program does not have. Run it in the top folder.
set -euo pipefail

status=0
for page in examples/*/README.md; do
  folder=$(dirname "$page")
  program=$(find "$folder" -maxdepth 1 \( -name '*.c[cu]' -o -name '*.h' -o -name CMakeLists.txt \) -exec cat {} + |
              tr -d '[:space:];')
  while read -r line; do
    if [[ $line != '// ...' && $program != *"${line//[[:space:];]/}"* ]]; then
      echo "$page: the program has no line '$line'"
      status=1
    fi
  done < <(sed -nE '/^```cpp/,/^```$/ { /^```/!p }; /^```diff/,/^```$/ s/^[+ ]//p' "$page")
done
exit $status
