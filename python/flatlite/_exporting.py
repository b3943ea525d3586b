"""Has TensorFlow save what is in memory as a SavedModel. It is imported only then."""

from __future__ import annotations

import contextlib
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

DEFAULT_SIGNATURE = "serving_default"


def export_keras_model(model: Any, folder: Path) -> None:
    """With the names and the batch size that TensorFlow's converter gives it."""
    import tensorflow as tf

    if not _is_keras_3(model):
        tf.saved_model.save(model, str(folder))  # Keras 2, whose export() drops the outputs' names.
        return
    import keras

    with contextlib.redirect_stdout(io.StringIO()):  # Keras lists the endpoints.
        if not getattr(model, "inputs", None):  # A subclass, whose inputs only export() knows.
            model.export(str(folder))
            return
        inputs = model.inputs[0] if isinstance(model, keras.Sequential) else model.input
        specs = keras.tree.map_structure(lambda x: tf.TensorSpec(x.shape, x.dtype, x.name), inputs)
        archive = keras.export.ExportArchive()
        archive.track(model)
        archive.add_endpoint(DEFAULT_SIGNATURE, lambda x: model(x, training=False), [specs])
        archive.write_out(str(folder))


def keras_input_names(model: Any) -> list[str]:
    """In the order declared. Empty for a subclassed model, and for a dict, which Keras sorts."""
    if isinstance(getattr(model, "input", None), dict):
        return []
    names = getattr(model, "input_names", None)  # Only Keras 2 has it.
    return list(names or (tensor.name for tensor in getattr(model, "inputs", None) or ()))


def export_functions(functions: Sequence[Any], owner: Any, folder: Path) -> None:
    """One is the default signature, and several go by their own names."""
    import tensorflow as tf

    module = tf.Module()
    module.captured = [list(function.variables) for function in functions]
    if not isinstance(owner, tf.types.experimental.Callable):
        module.owner = owner  # Tables and assets are found only through it.
    keys = [DEFAULT_SIGNATURE] if len(functions) == 1 else [f.graph.name for f in functions]
    signatures = {key: _with_flat_outputs(function) for key, function in zip(keys, functions)}
    tf.saved_model.save(module, str(folder), signatures)


def function_input_names(function: Any) -> list[str]:
    return [tensor.op.name for tensor in _arguments(function)]


def _is_keras_3(model: Any) -> bool:
    """Only Keras 3 has keras.Layer."""
    return isinstance(model, getattr(sys.modules.get("keras"), "Layer", ()))


def _arguments(function: Any) -> list[Any]:
    return list(function.inputs[: len(function.inputs) - len(function.captured_inputs)])


def _with_flat_outputs(function: Any) -> Any:
    """A signature's outputs cannot nest."""
    import tensorflow as tf

    outputs = function.structured_outputs
    parts = outputs.values() if isinstance(outputs, dict) else outputs
    if not tf.nest.is_nested(outputs) or not any(map(tf.nest.is_nested, parts)):
        return function
    specs = [tf.TensorSpec(x.shape, x.dtype, x.op.name) for x in _arguments(function)]
    flat = tf.function(lambda *tensors: tf.nest.flatten(function(*tensors)), autograph=False)
    return flat.get_concrete_function(*specs)
