#!/bin/bash
# install.sh FOLDER  builds these sources as FOLDER/flatlite, unless that was built from them.
# install.sh --key   prints a cache key that changes with the sources.
set -euo pipefail

if (($# != 1)); then
  echo "usage: $0 FOLDER | --key" >&2
  exit 2
fi

root=$(cd "$(dirname "$0")/.." && pwd)
digest=$(
  cd "$root"
  find . \( -path './build*' -o -path './.*' -o -path ./tests -o -path ./examples \) -prune -o \
    -type f -regextype posix-extended -regex '.*(\.(cc|h|proto|fbs|cmake)|/CMakeLists\.txt)' -print0 |
    LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum
)
key=flatlite-$(uname -m)-${digest:0:32}

if [[ $1 == --key ]]; then
  echo "$key"
  exit 0
fi

folder=$(realpath -m -- "$1")
[[ -x $folder/flatlite && -f $folder/key && $(<"$folder/key") == "$key" ]] && exit 0

build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
xargs "$root/scripts/install-packages" <"$root/apt-packages.txt"
cmake -S "$root" -B "$build" -G Ninja -DFLATLITE_BUILD_TESTS=OFF
cmake --build "$build" --parallel "$(nproc)" --target flatlite_product
install -D "$build/static/flatlite" "$folder/flatlite"
echo "$key" >"$folder/key"
