"""Records TensorFlow's outputs for a model, in the form that `flatlite convert --expect` reads."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tensorflow as tf

SAMPLES = 16
UNKNOWN_SIZE = 5

# Makes one input of a sample from a generator, its shape and its index among the samples.
Draw = Callable[[np.random.Generator, list[int], int], np.ndarray]


def uniform(rng: np.random.Generator, shape: list[int], _index: int) -> np.ndarray:
    return rng.uniform(-1, 1, shape).astype(np.float32)


@dataclass(frozen=True)
class Case:
    export: Callable[[Path], None]
    draw: Draw = uniform


def _storable(value: np.ndarray) -> np.ndarray:
    return value.astype(bytes) if value.dtype == object else value


def record(case: Case, folder: Path) -> None:
    """Writes SIGNATURE.npz, with the inputs and outputs of consecutive calls on a fresh model."""
    model = str(folder / "model")
    for name in sorted(set(tf.saved_model.load(model).signatures) - {"serve"}):
        loaded = tf.saved_model.load(model)
        function = loaded.signatures[name]
        rng = np.random.default_rng(2)
        calls = []
        for index in range(SAMPLES):
            inputs = {}
            for key, spec in sorted(function.structured_input_signature[1].items()):
                shape = [n or (UNKNOWN_SIZE if axis else 1) for axis, n in enumerate(spec.shape)]
                inputs[key] = case.draw(rng, shape, index)
            outputs = function(**{key: tf.constant(value) for key, value in inputs.items()})
            calls.append(inputs | {k: _storable(np.asarray(v.numpy())) for k, v in outputs.items()})
        arrays = {key: np.stack([call[key] for call in calls]) for key in sorted(calls[0])}
        np.savez_compressed(folder / f"{name}.npz", **arrays)
