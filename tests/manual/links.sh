#!/usr/bin/env bash
# Fails if a link among the pages leads nowhere, or if the README's index lacks a page. Run it in the top folder.
set -euo pipefail

anchors_of() {
  sed -nE 's/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

status=0
for page in *.md doc/*.md examples/*/README.md; do
  while IFS='#' read -r path anchor; do
    target=$(dirname "$page")/${path:-$(basename "$page")}
    if [[ ! -e $target ]] || { [[ $anchor ]] && ! grep -qxF -- "$anchor" <(anchors_of "$target"); }; then
      echo "$page: the link to $path${anchor:+#$anchor} leads nowhere"
      status=1
    fi
  done < <(sed '/^```/,/^```/d; s/`[^`]*`//g' "$page" | grep -oP '\]\(\K(?!https?:)[^)]+')
done

for page in doc/*.md examples/*/README.md; do
  if ! grep -qF "]($page)" README.md; then
    echo "README.md has no link to $page"
    status=1
  fi
done
exit $status
