"""python -m operation_cases FOLDER, from tests/conformance/, writes the sweep for `make test`."""

import shutil
import sys
import tempfile
from pathlib import Path

from . import export

with tempfile.TemporaryDirectory() as scratch:
    export(Path(scratch, "model"), seed=1)
    Path(sys.argv[1]).mkdir(exist_ok=True)
    shutil.copy(Path(scratch, "model", "saved_model.pb"), sys.argv[1])
