"""The recorded sweep of TensorFlow's operations in testdata/, for trying on each device."""

import json
import subprocess

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from harness import TESTDATA
from tensorflow.core.protobuf import saved_model_pb2

SWEEP = TESTDATA / "operations"


def recorded_calls(flatlite):
    """Yields each case of the sweep of TensorFlow's operations, with its inputs and outputs."""
    graph = saved_model_pb2.SavedModel.FromString((SWEEP / "saved_model.pb").read_bytes())
    signatures = graph.meta_graphs[0].signature_def
    names = sorted(name for name in signatures if f"recorded/{name}" in signatures)
    file = flatlite.convert(SWEEP, *(f"--signature=recorded/{name}" for name in names))
    interpreter = Interpreter(model_path=str(file))
    for name in names:
        call = interpreter.get_signature_runner(f"recorded/{name}")()
        if all(np.asarray(value).dtype.kind not in "OS" for value in call.values()):
            yield name, *({k: np.asarray(v) for k, v in call.items() if k[0] == c} for c in "xy")


def flags_for(name, inputs):
    """Chooses the case, and pins its inputs."""
    shapes = [f"--input-shape={key}={list(x.shape)}" for key, x in inputs.items() if x.ndim]
    return ["--signature", name, *shapes]


def convert_unless_refused(flatlite, *flags):
    """The report, or None."""
    command = [flatlite.program, "convert", SWEEP, "-o", flatlite.path(".tflite"), *flags, "--json"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode in (0, 3), done.stderr
    return json.loads(done.stdout)["result"]


def with_infinities(array):
    """Without XNNPACK, arithmetic clamps every result to the finite numbers."""
    if array.dtype != np.float32:
        return array
    return np.where(np.abs(array) == np.finfo(np.float32).max, np.copysign(np.inf, array), array)
