"""The examples that need TensorFlow do what they say."""

import os
import subprocess
import sys

from harness import ROOT


def run_example(program, *arguments):
    environment = os.environ | {
        "PYTHONPATH": str(ROOT / "python"),
        "FLATLITE_PROGRAM": str(program),
    }
    command = [sys.executable, ROOT / "examples" / arguments[0], *arguments[1:]]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_sentence_encoder_fits_and_ranks(program, tmp_path):
    lines = run_example(program, "sentence_encoder/rank.py", tmp_path / "encoder.tflite")
    assert (tmp_path / "encoder.tflite").stat().st_size <= 13_000_000
    assert "battery" in lines[-4]
    assert "black" in lines[-3]
