"""What the tests of the packages share. FLATLITE_BUILD names a build folder other than build/."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FLATLITE_BUILD", ROOT / "build")).resolve()
TESTDATA = ROOT / "testdata"
DEMO = TESTDATA / "fashion_cnn"
RELEASE_FILE = ROOT / ".github/workflows/release.yml"
RELEASE = yaml.safe_load(RELEASE_FILE.read_text())
SCRIPTS = Path(sys.executable).parent
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
AS_ROOT = () if os.geteuid() == 0 else ("unshare", "--map-root-user")
CHROOT = (*AS_ROOT, shutil.which("chroot") or "/usr/sbin/chroot")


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


def with_scripts(folder):
    """The environment in which `python` and other commands come from that folder."""
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def copy_examples(folder):
    """Puts the examples and their model outside the checkout."""
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("out"))
    shutil.copytree(DEMO, folder / "testdata" / DEMO.name)
    return folder / "examples"


def is_tflite(path):
    return path.read_bytes()[4:8] == b"TFL3"
