"""Converts the demo classifier to int8 as a script for TensorFlow would, and tests the result.

Usage: python quantize.py OUT.tflite
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from flatlite import OpsSet, Optimize, TFLiteConverter, run

DEMO = Path(__file__).resolve().parents[2] / "testdata" / "fashion_cnn"


def representative_dataset() -> Iterator[list[Any]]:
    for image in np.load(DEMO / "calibration.npy"):
        yield [image[np.newaxis].astype(np.float32)]


def main(output: Path) -> None:
    converter = TFLiteConverter.from_saved_model(DEMO / "model")
    converter.optimizations = [Optimize.DEFAULT]
    converter.representative_dataset = representative_dataset
    converter.target_spec.supported_ops = [OpsSet.TFLITE_BUILTINS_INT8]
    size = output.write_bytes(converter.convert())

    test = np.load(DEMO / "test.npz")
    scores = run(output, test["image"])["scores"]
    print(f"{size} bytes, accuracy {np.mean(scores.argmax(-1) == test['label']):.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
