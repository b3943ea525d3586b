#!/bin/bash
# Tests a Windows build under Wine. `make windows` builds it, and calls this through with-wine.
# Usage: tests/windows/check.sh BUILD_FOLDER NATIVE_PROGRAM PYTHON_WITH_PYTEST
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
build=$1
native=$2
python=$3

wine "$build/tests/support_test.exe" --gtest_brief=1
"$python" "$root/scripts/demo.py" wine "$build/flatlite.exe" "$build/demo"
FLATLITE=$native FLATLITE_WINDOWS=$build/flatlite.exe "$python" -m pytest -q -rs "$root/tests/windows"
"$python" "$root/tests/platforms/same_bytes.py" "$native" wine "$build/flatlite.exe"
