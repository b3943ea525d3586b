#!/bin/bash
# Builds flatlite with other tools than Debian 12's own, and checks it against the native program.
# Usage: tests/toolchains/check.sh clang|newest NATIVE_PROGRAM BUILD_FOLDER
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
native=$2
build=$3
cache=${CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/flatlite}

case $1 in
  clang)
    "$root/scripts/install-packages" clang-19 libc++-19-dev libc++abi-19-dev
    overrides=$("$root/tests/toolchains/debian-sources")
    settings=(-C "$overrides" -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19
      "-DCMAKE_CXX_FLAGS=-stdlib=libc++ -Werror=vla -include $root/tests/toolchains/apple_integers.h")
    ;;
  newest)
    libraries=$cache/newest-libraries
    if [[ ! -x $libraries/bin/protoc ]]; then
      micromamba create --yes --quiet --prefix "$libraries" --channel conda-forge \
        flatbuffers libabseil libhwy libprotobuf
    fi
    # They need the C++ library that came with them.
    settings=(-DCMAKE_PREFIX_PATH="$libraries"
      "-DCMAKE_EXE_LINKER_FLAGS=-L$libraries/lib -Wl,-rpath,$libraries/lib"
      -DCMAKE_CXX_FLAGS=-DNDEBUG -DFLATLITE_BUILD_DEPENDENCIES=none -DFLATLITE_STATIC_PROGRAM=OFF)
    ;;
  *)
    echo "'$1' is neither clang nor newest" >&2
    exit 2
    ;;
esac

# Optimizing would take far longer than it saves.
cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=None "${settings[@]}"
cmake --build "$build" --target flatlite runtime_test

# These compare each SIMD kernel with its reference.
"$build/tests/runtime_test" --gtest_brief=1
python3 "$root/scripts/demo.py" "$build/flatlite" "$build/demo"
python3 "$root/tests/platforms/same_bytes.py" "$native" "$build/flatlite"
