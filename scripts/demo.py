"""Converts the Fashion-MNIST classifier in testdata/, runs it, and prints size and accuracy.

Usage: demo.py [EMULATOR...] PROGRAM FOLDER
"""

from __future__ import annotations

import array
import os
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

DATA = Path(os.path.relpath(Path(__file__).resolve().parents[1] / "testdata" / "fashion_cnn"))
CLASSES = 10


def read_elements(npz: Path, name: str) -> bytes:
    """An array's raw elements, read without NumPy so that the demo needs nothing installed."""
    with zipfile.ZipFile(npz) as archive:
        content = archive.read(f"{name}.npy")
    header_size = int.from_bytes(content[8:10], "little")
    return content[10 + header_size :]


def accuracy(outputs: Path) -> float:
    scores = array.array("f", read_elements(outputs, "scores"))
    labels = read_elements(DATA / "test.npz", "label")
    rows = [scores[start : start + CLASSES] for start in range(0, len(scores), CLASSES)]
    return sum(row.index(max(row)) == label for row, label in zip(rows, labels)) / len(labels)


def show_and_run(*command: str | Path) -> None:
    print(f"\n$ {shlex.join(map(str, command))}", flush=True)
    subprocess.run(command, check=True)


def main(program: list[str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    modes: dict[str, list[str | Path]] = {
        "float": [],
        "int8": ["--quantize", "int8", "--calibration", DATA / "calibration.npy"],
    }
    rows = []
    for mode, flags in modes.items():
        model, outputs = folder / f"{mode}.tflite", folder / f"{mode}.npz"
        show_and_run(*program, "convert", DATA / "model", "-o", model, *flags)
        show_and_run(*program, "run", model, "--input", DATA / "test.npz", "-o", outputs)
        rows.append(f"{mode:6}{model.stat().st_size / 1024:8.1f} KiB{accuracy(outputs):10.1%}")
    print(f"\n{'':6}{'size':>12}{'accuracy':>10}", *rows, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:-1], Path(sys.argv[-1]))
