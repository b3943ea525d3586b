"""Fixtures for all conformance tests. FLATLITE names a program other than build/flatlite."""

import os
from pathlib import Path

import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
pytest.register_assert_rewrite("harness")

from harness import ROOT, Flatlite  # noqa: E402


@pytest.fixture(scope="session")
def program():
    path = Path(os.environ.get("FLATLITE", ROOT / "build" / "flatlite")).resolve()
    assert path.is_file(), f"{path} does not exist. Run `make` first"
    return path


@pytest.fixture
def flatlite(program, tmp_path):
    return Flatlite(program, tmp_path)
