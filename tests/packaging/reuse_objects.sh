#!/bin/bash
# A compiler launcher for tests that build flatlite again in another place. It takes flatlite's own
# objects from the finished build in REUSED_BUILD, and compiles all else. So that a wrong include path
# still fails, it preprocesses one source of each target.
set -euo pipefail

command=("$@")
while (($#)); do
  case $1 in
    -o) object=$2 ;;
    -MF) depfile=$2 ;;
    -c) source=$2 ;;
  esac
  shift
done

[[ $object =~ CMakeFiles/flatlite(_[a-z_]+)?\.dir/ ]] || exec "${command[@]}"

target=${BASH_REMATCH[0]}
if mkdir "${object%%"$target"*}$target/preprocessed" 2>/dev/null; then
  "${command[@]}" -E
fi
for reused in "$REUSED_BUILD"/{*,api/*,schema/*}/"$target${object#*"$target"}"; do
  [[ -f $reused ]] || continue
  cp "$reused" "$object"
  echo "$object: ${source// /\\ }" >"$depfile"
  exit 0
done
echo "$REUSED_BUILD has no object for $source. Run make first" >&2
exit 1
