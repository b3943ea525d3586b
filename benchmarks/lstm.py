"""Times a two-layer LSTM in LiteRT: flatlite's file against TensorFlow's fused one.

Usage: lstm.py [FLATLITE]. Exits with 1 if flatlite's file takes over 1.5 times as long.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras
from ai_edge_litert.interpreter import Interpreter

STEPS, FEATURES, UNITS = 100, 128, 128
MOST_RATIO = 1.5
ROUNDS = 200


def export(folder: Path, sequence: np.ndarray) -> np.ndarray:
    """Saves the model, and returns what it computes for the sequence."""
    tf_keras.utils.set_random_seed(0)
    model = tf_keras.Sequential(
        [
            tf_keras.Input((STEPS, FEATURES), batch_size=1),
            tf_keras.layers.LSTM(UNITS, return_sequences=True),
            tf_keras.layers.LSTM(UNITS),
        ]
    )
    serve = tf.function(model).get_concrete_function(tf.TensorSpec(sequence.shape))
    model.save(str(folder), signatures=serve, save_traces=False)
    return np.asarray(model(sequence))


def run(interpreter: Interpreter, sequence: np.ndarray) -> float:
    """The processor time of one call, in seconds."""
    interpreter.reset_all_variables()  # The fused operator keeps its state.
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], sequence)
    start = time.thread_time()
    interpreter.invoke()
    return time.thread_time() - start


def load(content: bytes, sequence: np.ndarray, expected: np.ndarray) -> Interpreter:
    interpreter = Interpreter(model_content=content, num_threads=1)
    interpreter.allocate_tensors()
    run(interpreter, sequence)
    result = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    np.testing.assert_allclose(result, expected, atol=1e-4)
    return interpreter


def main(program: str = "build/flatlite") -> int:
    sequence = np.random.default_rng(0).uniform(-1, 1, (1, STEPS, FEATURES)).astype(np.float32)
    with tempfile.TemporaryDirectory() as scratch:
        model, output = Path(scratch, "model"), Path(scratch, "model.tflite")
        expected = export(model, sequence)
        files = {"TensorFlow": tf.lite.TFLiteConverter.from_saved_model(str(model)).convert()}
        for flags in ([], ["--unroll"]):
            command = [program, "convert", str(model), "-o", str(output), *flags]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            files[" ".join(["flatlite", *flags])] = output.read_bytes()

    loaded = {name: load(content, sequence, expected) for name, content in files.items()}
    operators = {op["op_name"] for op in loaded["TensorFlow"]._get_ops_details()}
    if "UNIDIRECTIONAL_SEQUENCE_LSTM" not in operators:
        sys.exit("TensorFlow did not fuse the LSTM")

    # In turns, so that a busy machine slows all alike.
    rounds = [{name: run(each, sequence) for name, each in loaded.items()} for _ in range(ROUNDS)]
    medians = {name: statistics.median(times[name] for times in rounds) for name in loaded}
    for name, seconds in medians.items():
        ratio = seconds / medians["TensorFlow"]
        print(f"{name:18} {seconds * 1e3:6.2f} ms  x{ratio:.2f}  {len(files[name]):9,} bytes")
    return int(medians["flatlite"] > MOST_RATIO * medians["TensorFlow"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
