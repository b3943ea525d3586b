"""The commands of the README and the tutorials print what those pages show."""

import os
import re
import sys
from pathlib import Path

import pytest
from harness import ROOT
from test_metadata import in_mediapipe
from transcripts import agrees, blocks, follow

TUTORIALS = ROOT / "docs/tutorials"


@pytest.fixture
def checkout(package_calls_program, tmp_path, monkeypatch):
    """A folder like the top of the checkout, with the Python package's command on the path."""
    for name in ("examples", "testdata"):
        (tmp_path / name).symlink_to(ROOT / name)
    command = tmp_path / "bin/flatlite"
    command.parent.mkdir()
    command.write_text('#!/bin/sh\nexec python -m flatlite "$@"\n')
    command.chmod(0o755)
    path = [str(command.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(path))
    return tmp_path


def test_readme(checkout):
    assert follow(ROOT / "README.md", checkout) == 1


def test_android(checkout):
    assert follow(TUTORIALS / "android.md", checkout) == 4
    shapes = checkout / "shapes"
    scores = in_mediapipe("classify", shapes / "model.tflite", shapes / "new.png")
    assert next(iter(scores)) == "frame"
    assert scores["frame"] > 0.9


def test_wake_word(checkout):
    page = TUTORIALS / "wake-word.md"
    assert follow(page, checkout) == 4
    [firmware] = blocks(page, "cpp")
    names = re.compile(r"\bwake_word_\w+", re.IGNORECASE)
    defined = set(names.findall((checkout / "wake/wake_word.h").read_text()))
    assert {"wake_word_data"} < set(names.findall(firmware)) <= defined


def test_ci_gate(checkout):
    assert follow(TUTORIALS / "ci-gate.md", checkout) == 8


@pytest.mark.parametrize(
    "printed",
    [
        "int8: 9 operators, 41.9 dB\nend\n",
        "int8: 8 operators, 40.1 dB\nend\n",
        "int4: 8 operators, 41.9 dB\nend\n",
        "int8: 8 operators, 41.9 dB\n",
        "warning\nint8: 8 operators, 41.9 dB\nend\n",
    ],
)
def test_other_output_than_a_page_shows_is_noticed(printed):
    shown = "int8: 8 operators, 41.9 dB...\n...\nend\n"
    assert agrees(shown, "int8: 8 operators, 41.5 dB, and so on\nmore\nend\n")
    assert not agrees(shown, printed)
