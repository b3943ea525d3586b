#!/bin/bash
# A compiler launcher for tests that build flatlite again in another place. REUSED_OBJECTS has
# TARGET.o with all the code of each target of a finished build. One source of the target becomes that
# object and the others empty ones, however either build bundles its sources. All else is compiled.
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

[[ ${object:-} =~ ^(.*CMakeFiles/(flatlite[a-z_]*)\.dir)/ && -f $REUSED_OBJECTS/${BASH_REMATCH[2]}.o ]] ||
  exec "${command[@]}"

chosen=${BASH_REMATCH[1]}/chosen
ln -sT "$object" "$chosen" 2>/dev/null || true
if [[ $(readlink "$chosen") == "$object" ]]; then
  "${command[@]}" -E # So that a wrong include path still fails.
  cp "$REUSED_OBJECTS/${BASH_REMATCH[2]}.o" "$object"
else
  cp "$REUSED_OBJECTS/empty.o" "$object"
fi
echo "${object// /\\ }: ${source// /\\ }" >"$depfile"
