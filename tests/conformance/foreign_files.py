"""Checks that a file of another tool is inspected, run as LiteRT runs it, and written again."""

import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from ai_edge_litert import interpreter as litert
from harness import assert_close, random_samples
from tflite_micro import runtime as micro

REFERENCE = litert.OpResolverType.BUILTIN_REF
BUILTIN = litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES


def open_file(file, kernels=REFERENCE):
    return litert.Interpreter(model_path=str(file), experimental_op_resolver_type=kernels)


def interface(file):
    model = open_file(file, BUILTIN)
    keys = ("name", "shape", "shape_signature", "dtype", "quantization")
    sides = (model.get_input_details(), model.get_output_details())
    return [[[str(port[key]) for key in keys] for port in side] for side in sides]


def inputs_for(file, count=6):
    rng = np.random.default_rng(1)

    def draw(dtype, shape):
        if np.dtype(dtype).kind == "f":
            return rng.uniform(-1, 1, shape).astype(dtype)
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape, dtype)

    ports = open_file(file, BUILTIN).get_input_details()
    return [[draw(port["dtype"], port["shape"]) for port in ports] for _ in range(count)]


def in_litert(file, calls, kernels=REFERENCE):
    """Both runners take and give each call's tensors by position, and keep state."""
    model = open_file(file, kernels)
    model.allocate_tensors()
    results = []
    for call in calls:
        for port, value in zip(model.get_input_details(), call, strict=True):
            model.set_tensor(port["index"], value)
        model.invoke()
        outputs = [model.get_tensor(port["index"]) for port in model.get_output_details()]
        results.append(dict(enumerate(outputs)))
    return results


def in_flatlite(flatlite, file, calls):
    signature = flatlite.call("inspect", file)["result"]["file"]["signatures"][0]
    inputs, outputs = ([port["name"] for port in signature[side]] for side in ("inputs", "outputs"))
    results = flatlite.run(file, [dict(zip(inputs, call, strict=True)) for call in calls])
    return [{i: result[name] for i, name in enumerate(outputs)} for result in results]


def assert_runs_and_is_copied(flatlite, file, tolerance=1e-5, kernels=REFERENCE):
    """Integers agree to the bit."""
    calls = inputs_for(file)
    expected = in_litert(file, calls, kernels)
    assert len(np.unique([result[0] for result in expected])) > 8
    assert_close(in_flatlite(flatlite, file, calls), expected, tolerance)
    copy = flatlite.convert(file)
    assert interface(copy) == interface(file)
    assert copy.stat().st_size <= file.stat().st_size + 512
    assert_close(in_litert(copy, calls, kernels), expected, tolerance=0)
    return copy


def assert_fits_micro(flatlite, file):
    """In the arena that is reported, TFLite Micro gives what it gives for the original."""
    fitted = flatlite.path(".tflite")
    report = flatlite.call("convert", file, "-o", fitted, "--target", "micro")["result"]
    arena = report["micro_arena_bytes"]
    assert [port[0] for side in interface(fitted) for port in side] == [
        port[0] for side in interface(file) for port in side
    ]
    ours = micro.Interpreter.from_file(str(fitted), arena_size=arena)
    theirs = micro.Interpreter.from_file(str(file), arena_size=1 << 22)
    for call in inputs_for(file):
        for model in (ours, theirs):
            for index, value in enumerate(call):
                model.set_input(value, index)
            model.invoke()
        np.testing.assert_array_equal(ours.get_output(0), theirs.get_output(0))
    with pytest.raises(RuntimeError, match="allocate"):
        micro.Interpreter.from_file(str(fitted), arena_size=max(int(arena * 0.8) - 1024, 512))


def operators_of(flatlite, file):
    return {
        entry["name"] for entry in flatlite.call("inspect", file)["result"]["file"]["operators"]
    }


def refusal_of(flatlite, *arguments):
    return flatlite.call(*arguments, exit_code=3)["error"]["message"]


def from_tensorflow(flatlite, shape, apply, mode, batch=1, prune=False):
    tf_keras.utils.set_random_seed(0)
    x = tf_keras.Input(shape, batch_size=batch, name="x")
    model = tf_keras.Model(x, apply(x))
    if prune:
        for layer in model.layers[1:]:
            kernel, bias = layer.get_weights()
            kernel[np.random.default_rng(0).random(kernel.shape) < 0.9] = 0
            layer.set_weights([kernel, bias])
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT] * (mode != "float")
    converter.optimizations += [tf.lite.Optimize.EXPERIMENTAL_SPARSITY] * prune
    if mode == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if mode == "int8":
        converter.representative_dataset = lambda: random_samples(16, x=(batch or 1, *shape))
        converter.inference_input_type = converter.inference_output_type = tf.int8
    file = flatlite.path(".tflite")
    file.write_bytes(converter.convert())
    return file
