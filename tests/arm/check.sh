#!/bin/bash
# Cross-compiles the runtime for 64-bit Arm, and checks its NEON kernels against the reference
# kernels under qemu-user. For Debian 12. Usage: tests/arm/check.sh [BUILD_FOLDER]
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(realpath -m "${1:-$root/build/arm}")
libraries=$build/libraries

install_tools() {
  local as_root=()
  [[ $EUID == 0 ]] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq --no-install-recommends \
    cmake ninja-build g++-aarch64-linux-gnu qemu-user
}

# Unpacks arm64 packages into the build folder, so that the system gains no second architecture.
unpack_libraries() {
  local state=$build/apt
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::State::Lists=$state/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$state"
    -o "APT::Sandbox::User=$(id -un)")
  mkdir -p "$state/lists/partial"
  "${apt[@]}" update
  (cd "$state" && "${apt[@]}" download libabsl-dev 'libabsl2*' libfp16-dev libgtest-dev \
    libgmock-dev libhwy-dev libxxhash-dev)
  for package in "$state"/*.deb; do dpkg-deb --extract "$package" "$state/unpacked"; done
  rm -rf "$libraries"
  mv "$state/unpacked" "$libraries"
  rm -r "$state"
}

hash cmake ninja aarch64-linux-gnu-g++ qemu-aarch64 2>/dev/null || install_tools
[[ -f $libraries/usr/include/fp16.h ]] || unpack_libraries

cmake -S "$root/tests/arm" -B "$build" -G Ninja --log-level=WARNING \
  --toolchain "$root/cmake/toolchains/aarch64-linux-gnu.cmake" -DCMAKE_FIND_ROOT_PATH="$libraries"
cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
LD_LIBRARY_PATH=$libraries/usr/lib/aarch64-linux-gnu ctest --test-dir "$build" --output-on-failure
