"""What the tests of the packages share. FLATLITE_BUILD names a build folder other than build/."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FLATLITE_BUILD", ROOT / "build")).resolve()
TESTDATA = ROOT / "testdata"
DEMO = TESTDATA / "fashion_cnn"


def call(*command, exit_code=0, env=None, **options):
    """Returns all that the command printed. An exit code of None is any failure."""
    done = subprocess.run(
        [str(part) for part in command],
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        check=False,
        **options,
    )
    assert done.returncode != 0 if exit_code is None else done.returncode == exit_code, done.stdout
    return done.stdout


def copy_examples(folder):
    """Puts the examples and their model outside the checkout."""
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("out"))
    shutil.copytree(DEMO, folder / "testdata" / DEMO.name)
    return folder / "examples"


def is_tflite(path):
    return path.read_bytes()[4:8] == b"TFL3"
