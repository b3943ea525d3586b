"""The fused LSTM and SVDF operators, which other tools write and flatlite does not."""

import numpy as np
import pytest
import tf_keras
from ai_edge_litert import interpreter as litert
from foreign_files import (
    assert_fits_micro,
    assert_runs_and_is_copied,
    from_tensorflow,
    in_litert,
    inputs_for,
    operators_of,
    refusal_of,
)
from handmade import HandmadeFile, table
from harness import assert_close

NONE, RELU, RELU6, TANH = 0, 1, 3, 4


def recurrent(x):
    # LiteRT's int8 kernel needs a cell that reaches 1/2.
    large = tf_keras.initializers.RandomNormal(stddev=0.3)
    x = tf_keras.layers.LSTM(40, return_sequences=True, kernel_initializer=large)(x)
    return tf_keras.layers.LSTM(36, return_sequences=True, kernel_initializer=large)(x)


@pytest.mark.parametrize("mode", ["float", "float16", "dynamic", "int8"])
def test_tensorflows_fused_lstm(flatlite, mode):
    file = from_tensorflow(flatlite, (5, 32), recurrent, mode, batch=2)
    assert "UNIDIRECTIONAL_SEQUENCE_LSTM" in operators_of(flatlite, file)
    # With weights in bytes, a last bit may round an input to the next of 255 levels.
    copy = assert_runs_and_is_copied(flatlite, file, 1e-2 if mode == "dynamic" else 1e-5)
    calls, xnnpack = inputs_for(file), litert.OpResolverType.AUTO
    assert_close(in_litert(copy, calls, xnnpack), in_litert(file, calls, xnnpack), tolerance=0)
    if mode in ("float", "int8"):
        assert_fits_micro(flatlite, file)
    if mode == "dynamic":
        flags = ("-o", flatlite.path(".tflite"), "--target", "micro")
        assert "quantized weights" in refusal_of(flatlite, "convert", file, *flags)


def both_ways(x):
    return tf_keras.layers.Bidirectional(tf_keras.layers.LSTM(12))(x)


def from_a_computed_state(x):
    start = [tf_keras.layers.Dense(12)(x[:, step]) for step in range(2)]
    return tf_keras.layers.LSTM(12)(x, initial_state=start)


@pytest.mark.parametrize("apply", [both_ways, from_a_computed_state])
def test_tensorflows_lstm_among_other_operators(flatlite, apply):
    file = from_tensorflow(flatlite, (5, 8), apply, "float")
    assert "UNIDIRECTIONAL_SEQUENCE_LSTM" in operators_of(flatlite, file)
    assert_runs_and_is_copied(flatlite, file)


def lstm_file(path, kind, extras, cell_bits=4):
    """`kind` is "float", "hybrid" or "int8"."""
    rng = np.random.default_rng(0)
    file = HandmadeFile()
    inputs, cells = 12, 16
    outputs = 8 if "projection" in extras else cells
    is_int8 = kind == "int8"

    def real(*shape):
        return file.constant(rng.normal(0, 0.4, shape).astype(np.float32))

    def weights(*shape):
        if kind == "float":
            return real(*shape)
        if is_int8 and len(shape) == 1:
            return file.constant(rng.integers(-9000, 9000, shape, np.int16), 3e-5)
        return file.constant(rng.integers(-127, 128, shape, np.int8), rng.uniform(0.004, 0.008))

    def bias():
        return file.constant(rng.integers(-9000, 9000, cells, np.int32)) if is_int8 else real(cells)

    def for_gates(make, count=4, wanted=True):
        first = 1 if "coupled" in extras else 0
        return [make() if wanted and gate >= first else -1 for gate in range(count)]

    rows = (3,) if "one_step" in extras else (5, 3) if "time_major" in extras else (3, 5)
    dtype, levels = ("int8", (1 / 120, 3)) if is_int8 else ("float32", ())
    operands = [file.input(dtype, (*rows, inputs), *((0.02, -7) if is_int8 else ()))]
    operands += for_gates(lambda: weights(cells, inputs))
    operands += for_gates(lambda: weights(cells, outputs))
    operands += for_gates(lambda: weights(cells), 3, "peephole" in extras)
    operands += for_gates(bias)
    operands += [weights(outputs, cells), real(outputs)] if "projection" in extras else [-1, -1]
    operands.append(file.state(dtype, (3, outputs), *levels))
    cell = ("int16", (3, cells), 2.0 ** (cell_bits - 15)) if is_int8 else (dtype, (3, cells))
    operands.append(file.state(*cell))
    if "given_cell" in extras:
        file.graph.inputs.append(operands[-1])
    if "filled" in extras:
        start = [file.constant(np.int32([3, outputs])), file.constant(np.array(0.25, np.float32))]
        file.operator("FILL", start, [operands[-2]])
    operands += for_gates(lambda: real(cells), wanted="normalization" in extras)
    options = {
        "fusedActivationFunction": RELU6 if "relu6" in extras else TANH,
        "cellClip": 0.8 if "clips" in extras else 0,
        "projClip": 0.5 if "clips" in extras else 0,
        "asymmetricQuantizeInputs": "asymmetric" in extras,
    }
    if "one_step" in extras:
        name, options = "LSTM", table("LSTMOptions", **options)
    else:
        name = "UNIDIRECTIONAL_SEQUENCE_LSTM"
        options["timeMajor"] = "time_major" in extras
        options = table("UnidirectionalSequenceLSTMOptions", **options)
    gates = [file.tensor(dtype, (0,), *levels) for _ in range(5 * is_int8)]
    result = file.output(dtype, (*rows, outputs), *levels)
    file.operator(name, operands, [result], options, intermediates=gates)
    return file.write(path)


@pytest.mark.parametrize(
    ("kind", "extras"),
    [
        *((kind, "time_major peephole clips") for kind in ("float", "hybrid", "int8")),
        *((kind, "coupled peephole") for kind in ("float", "hybrid", "int8")),
        *((kind, "one_step") for kind in ("float", "hybrid", "int8")),
        *((kind, "projection normalization clips") for kind in ("float", "hybrid")),
        ("float", "relu6"),
        ("float", "filled"),
        ("float", "filled given_cell"),
        ("int8", "given_cell"),
        ("hybrid", "asymmetric projection"),
    ],
)
def test_other_forms_of_lstm(flatlite, kind, extras):
    file = lstm_file(flatlite.path(".tflite"), kind, extras.split())
    assert_runs_and_is_copied(flatlite, file, 1e-2 if kind == "hybrid" else 1e-5)


@pytest.mark.parametrize("cell_bits", range(7))
def test_an_integer_lstm_at_each_scale_of_its_cell(flatlite, cell_bits):
    assert_runs_and_is_copied(flatlite, lstm_file(flatlite.path(".tflite"), "int8", [], cell_bits))


def test_an_lstm_that_cannot_be_matched_is_refused_by_name(flatlite):
    file = lstm_file(flatlite.path(".tflite"), "int8", ["projection"])
    assert "an integer LSTM has a projection" in refusal_of(flatlite, "bench", file)


@pytest.mark.parametrize("kind", ["float", "hybrid", "asymmetric", "int8"])
def test_svdf(flatlite, kind):
    rng = np.random.default_rng(0)
    file = HandmadeFile()
    if kind == "int8":
        operands = [
            file.input("int8", (2, 20), 0.05, -9),
            file.constant(rng.integers(-127, 128, (12, 20), np.int8), 0.01),
            file.constant(rng.integers(-300, 300, (12, 4), np.int16), 0.002),
            file.constant(rng.integers(-9000, 9000, 6, np.int32), 6e-6),
            file.state("int16", (2, 48), 0.003),
        ]
        result = file.output("int8", (2, 6), 0.2, -128)
    else:
        weights = [rng.integers(-127, 128, shape, np.int8) for shape in ((12, 20), (12, 4))]
        operands = [
            file.input("float32", (2, 20)),
            *(
                file.constant(w / np.float32(99)) if kind == "float" else file.constant(w, 0.01)
                for w in weights
            ),
            -1 if kind == "hybrid" else file.constant(rng.normal(size=6).astype(np.float32)),
            file.state("float32", (2, 48)),
        ]
        result = file.output("float32", (2, 6))
    options = table("SVDFOptions", rank=2, asymmetricQuantizeInputs=kind == "asymmetric")
    options.fusedActivationFunction = NONE if kind == "hybrid" else RELU
    file.operator("SVDF", operands, [result], options)
    path = file.write(flatlite.path(".tflite"))
    assert_runs_and_is_copied(flatlite, path)
    if kind in ("float", "int8"):
        assert_fits_micro(flatlite, path)
