"""Files for --target micro run in TFLite Micro, in the arena that flatlite reports."""

import json
import subprocess

import keras
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from harness import (
    TESTDATA,
    assert_close,
    export_function,
    lowest_sqnr,
    random_samples,
    run_litert,
    run_tensorflow,
)
from tensorflow.core.protobuf import saved_model_pb2
from tflite_micro import runtime as micro

layers = keras.layers
SWEEP = TESTDATA / "operations"


def export_layers(folder, shape, apply):
    keras.utils.set_random_seed(0)
    x = keras.Input(shape, name="x")
    keras.Model(x, {"y": apply(x)}).export(str(folder), verbose=False)
    return folder, random_samples(24, x=(1, *shape))


def cnn(_folder):
    images = np.load(TESTDATA / "fashion_cnn/calibration.npy")[:24].astype(np.float32)
    return TESTDATA / "fashion_cnn/model", [{"image": i.reshape(1, 28, 28, 1)} for i in images]


def keyword_spotter(folder):
    def apply(x):
        x = layers.Conv2D(24, (10, 4), strides=2, padding="same")(x)
        for _ in range(2):
            x = layers.ReLU()(layers.BatchNormalization()(x))
            x = layers.Conv2D(24, 1)(
                layers.DepthwiseConv2D(3, padding="same", activation="relu")(x)
            )
        return layers.Dense(12, activation="softmax")(layers.GlobalAveragePooling2D()(x))

    return export_layers(folder, (49, 10, 1), apply)


def lstm(_folder):
    return TESTDATA / "keras3_lstm/model", random_samples(24, steps=(1, 6, 3))


def streaming(folder):
    """A causal convolution that keeps its last frames, and a level that decays."""
    rng = np.random.default_rng(0)
    kernel = tf.constant(rng.normal(0, 0.3, (4, 8, 16)), tf.float32)
    frames = tf.Variable(tf.zeros((1, 3, 8)))
    level = tf.Variable(tf.fill((1, 16), 0.25))

    def step(x):
        window = tf.concat([frames, x], axis=1)
        frames.assign(window[:, 1:])
        features = tf.nn.relu(tf.nn.conv1d(window, kernel, 1, "VALID"))[:, 0]
        return {"y": level.assign(0.5 * level + features) * 2}

    return export_function(folder, step, x=tf.TensorSpec((1, 1, 8))), random_samples(
        24, x=(1, 1, 8)
    )


def decoder(folder):
    """Kernels that need scratch or keep copies, between branches that stay alive."""

    def apply(x):
        x = layers.Conv2DTranspose(8, 3, strides=2, padding="same", activation="relu")(x)
        x = layers.Concatenate()([x, layers.Conv2D(8, 3, padding="same", activation="tanh")(x)])
        rows = layers.Reshape((64, 16))(x)
        mixed = layers.Dot(axes=1)([rows, layers.Dense(12)(rows)])
        return layers.GlobalAveragePooling1D()(mixed)

    return export_layers(folder, (4, 4, 3), apply)


def mixed_layers(folder):
    """Operators whose integer kernels are missing there, or are not LiteRT's."""

    def apply(x):
        x = layers.PReLU("glorot_uniform")(layers.Conv2D(6, 3, padding="same")(x))
        x = layers.UpSampling2D(interpolation="bilinear")(layers.Activation("hard_silu")(x))
        x = layers.LayerNormalization()(layers.Reshape((8, 48))(x))
        x = layers.MultiHeadAttention(2, 8)(x, x)
        first, second = keras.ops.unstack(keras.ops.reshape(x, (-1, 2, 192)), axis=1)
        parts = [
            keras.ops.relu6(first * 9),
            keras.ops.exp(second),
            first * 9,
            keras.ops.gelu(first),
        ]
        x = keras.ops.take(keras.ops.stack(parts, axis=1), np.arange(191, 0, -3), axis=2)
        return layers.UnitNormalization()(x + keras.ops.max(x, axis=2, keepdims=True) / 8)

    return export_layers(folder, (4, 4, 3), apply)


def loop_with_branch(_folder):
    return TESTDATA / "branch_in_loop/model", random_samples(24, x=(1, 4))


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Gives a model's folder, samples and TensorFlow's outputs, and makes each only once."""
    made = {}

    def get(make):
        if make not in made:
            folder, samples = make(tmp_path_factory.mktemp(make.__name__))
            made[make] = folder, samples, run_tensorflow(folder, samples)
        return made[make]

    return get


def convert(flatlite, folder, *flags):
    file = flatlite.path(".tflite")
    return flatlite.call("convert", folder, "-o", file, "--target", "micro", *flags)["result"]


def run_micro(result, samples):
    """Takes and gives real numbers, by the scales in flatlite's report."""
    signature = result["file"]["signatures"][0]
    arena = result["micro_arena_bytes"]
    interpreter = micro.Interpreter.from_file(result["output"], arena_size=arena)
    results = []
    for sample in samples:
        for index, spec in enumerate(signature["inputs"]):
            value = sample[spec["name"]]
            if levels := spec["quantization"]:
                bounds = np.iinfo(spec["type"])
                value = np.round(value / levels["scale"]) + levels["zero_point"]
                value = value.clip(bounds.min, bounds.max).astype(spec["type"])
            interpreter.set_input(value, index)
        interpreter.invoke()
        results.append({})
        for index, spec in enumerate(signature["outputs"]):
            value = interpreter.get_output(index)
            if levels := spec["quantization"]:
                value = (value.astype(np.float32) - levels["zero_point"]) * levels["scale"]
            results[-1][spec["name"]] = value
    return results


def assert_arena_is_tight(result):
    smaller = int(result["micro_arena_bytes"] * 0.85) - 512
    with pytest.raises(RuntimeError, match="allocate"):
        micro.Interpreter.from_file(result["output"], arena_size=smaller)


@pytest.mark.parametrize("make", [cnn, keyword_spotter, lstm, streaming, decoder, loop_with_branch])
def test_float(make, exported, flatlite):
    folder, samples, expected = exported(make)
    result = convert(flatlite, folder)
    assert_close(run_micro(result, samples), expected)
    assert_arena_is_tight(result)


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
@pytest.mark.parametrize("make", [cnn, keyword_spotter, lstm, streaming, decoder])
def test_integers(make, mode, exported, flatlite):
    folder, samples, expected = exported(make)
    flags = ["--quantize", mode, "--calibration", flatlite.save(samples)]
    if mode == "int8":
        flags += ["--io-type", "int8", "--integer-only"]
    result = convert(flatlite, folder, *flags)
    assert lowest_sqnr(run_micro(result, samples), expected) > 25
    assert_arena_is_tight(result)


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
def test_only_kernels_that_it_has_are_used(mode, exported, flatlite):
    folder, samples, expected = exported(mixed_layers)
    result = convert(flatlite, folder, "--quantize", mode, "--calibration", flatlite.save(samples))
    assert "EXP" in [layer["op"].upper() for layer in result["in_float"]]
    # Each kernel may round one level the other way, so the two differ about as much as either errs.
    in_litert = lowest_sqnr(run_litert(result["output"], samples), expected)
    assert lowest_sqnr(run_micro(result, samples), expected) > in_litert - 2 > 15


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


def convert_unless_refused(flatlite, *flags):
    command = [flatlite.program, "convert", SWEEP, "-o", flatlite.path(".tflite"), *flags]
    done = subprocess.run([*command, "--target=micro", "--json"], capture_output=True, check=False)
    assert done.returncode in (0, 3), done.stderr
    return json.loads(done.stdout)["result"]


def with_infinities(array):
    """TFLite Micro's arithmetic clamps every result to the finite numbers."""
    if array.dtype != np.float32:
        return array
    return np.where(np.abs(array) == np.finfo(np.float32).max, np.copysign(np.inf, array), array)


def test_each_operation_is_refused_or_runs(flatlite):
    """In integers it shows only that the kernels exist and fit: many cases amplify any rounding."""
    faults, converted = [], 0
    for name, inputs, outputs in recorded_calls(flatlite):
        flags = [f"--input-shape={key}={list(x.shape)}" for key, x in inputs.items() if x.ndim]
        flags += ["--signature", name]
        if not (result := convert_unless_refused(flatlite, *flags)):
            continue
        converted += 1
        try:
            (actual,) = run_micro(result, [inputs])
            assert_close([{key: with_infinities(y) for key, y in actual.items()}], [outputs])
            if all(np.isfinite(x).all() for x in inputs.values()):
                flags += ["--calibration", flatlite.save([inputs])]
                for mode in ("int8", "int16x8"):
                    run_micro(convert(flatlite, SWEEP, *flags, "--quantize", mode), [inputs])
        except (AssertionError, RuntimeError) as fault:
            faults.append(f"{name}: {fault}")
    assert not faults, "\n".join(faults)
    assert converted >= 55


def test_state_as_inputs_and_outputs(exported, flatlite):
    folder, _, _ = exported(streaming)
    assert convert(flatlite, folder)["file"]["variables"] == 2
    result = convert(flatlite, folder, "--state-as-io")
    assert result["file"]["variables"] == 0
    inputs = result["file"]["signatures"][0]["inputs"]
    samples = random_samples(2, **{spec["name"]: spec["shape"] for spec in inputs})
    assert len(inputs) == 3
    assert_close(run_micro(result, samples), flatlite.run(result["output"], samples))


@pytest.mark.parametrize("mode", ["float16", "weights", "dynamic"])
def test_modes_without_micro_kernels_are_refused(mode, flatlite):
    flags = ("-o", flatlite.path(".tflite"), "--target", "micro", "--quantize", mode)
    error = flatlite.call("convert", TESTDATA / "fashion_cnn/model", *flags, exit_code=2)["error"]
    assert "--quantize int8" in error["message"]


def test_refusal_names_the_layer(flatlite, tmp_path):
    best = lambda x: {"y": tf.math.top_k(x, 2, name="two_best").values}
    folder = export_function(tmp_path / "model", best, x=tf.TensorSpec((None, 5)))
    flags = ("-o", flatlite.path(".tflite"), "--target", "micro")
    assert "two_best" in flatlite.call("convert", folder, *flags, exit_code=3)["error"]["message"]


def test_further_signatures_are_warned_of_and_given_room(flatlite, tmp_path):
    module, spec = tf.Module(), [tf.TensorSpec((1, 500))]
    module.first = tf.function(lambda x: {"y": x + 1}, input_signature=spec)
    module.second = tf.function(lambda x: {"y": tf.sin(tf.cos(x * 2))}, input_signature=spec)
    signatures = {"serving_default": module.first, "second": module.second}
    tf.saved_model.save(module, str(tmp_path / "model"), signatures)
    flags = ("-o", flatlite.path(".tflite"), "--target", "micro")
    printed = flatlite.call("convert", tmp_path / "model", *flags)
    assert "only the first signature" in printed["warnings"][0]
    (sample,) = random_samples(1, x=(1, 500))
    assert_close(run_micro(printed["result"], [sample]), [{"y": sample["x"] + 1}])
