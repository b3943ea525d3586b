"""Fixtures for all conformance tests. FLATLITE names a program other than build/flatlite."""

import os
import sys
from pathlib import Path

import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
pytest.register_assert_rewrite("foreign_files", "harness")

from harness import ROOT, Flatlite  # noqa: E402

sys.path.insert(0, str(ROOT / "python"))


@pytest.fixture(scope="session")
def program():
    path = Path(os.environ.get("FLATLITE", ROOT / "build" / "flatlite")).resolve()
    assert path.is_file(), f"{path} does not exist. Run `make` first"
    return path


@pytest.fixture
def flatlite(program, tmp_path):
    return Flatlite(program, tmp_path)


@pytest.fixture
def package_calls_program(program, monkeypatch):
    """For tests of the Python package, which is imported from the sources."""
    monkeypatch.setenv("FLATLITE_PROGRAM", str(program))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
