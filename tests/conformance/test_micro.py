"""Files for micro run in the arena that flatlite reports, and Vela takes those for ethos-u."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from devices import operators_left_by_vela
from harness import (
    TESTDATA,
    assert_close,
    export_function,
    lowest_sqnr,
    random_samples,
    run_litert,
    run_tensorflow,
)
from sweep import SWEEP, convert_unless_refused, flags_for, recorded_calls, with_infinities
from tflite_micro import runtime as micro

layers = keras.layers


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
        # With small weights the classes would all be equally likely, and rounding would pick one.
        decisive = keras.initializers.RandomNormal(stddev=10)
        x = layers.GlobalAveragePooling2D()(x)
        return layers.Dense(12, activation="softmax", kernel_initializer=decisive)(x)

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


def bottlenecks(folder):
    """Its first layers are far larger than the rest."""

    def apply(x):
        x = layers.Conv2D(8, 3, strides=2, padding="same", activation="relu")(x)
        wide = layers.DepthwiseConv2D(3, padding="same")(
            layers.Conv2D(48, 1, activation="relu6")(x)
        )
        x = layers.MaxPooling2D(3, 2, padding="same")(x + layers.Conv2D(8, 1)(wide))
        return layers.Dense(10)(layers.GlobalAveragePooling2D()(layers.Conv2D(16, 3)(x)))

    return export_layers(folder, (64, 64, 3), apply)


def long_lstm(folder):
    apply = lambda x: layers.Dense(10)(layers.Flatten()(layers.LSTM(20, return_sequences=True)(x)))
    return export_layers(folder, (28, 28), apply)


def long_gru(folder):
    return export_layers(folder, (49, 10), lambda x: layers.Dense(12)(layers.GRU(32)(x)))


def attention(folder):
    def apply(x):
        x = layers.LayerNormalization()(
            layers.Reshape((16, 16))(layers.Conv2D(16, 4, 4, "same")(x))
        )
        x = x + layers.MultiHeadAttention(2, 8)(x, x)
        return layers.UnitNormalization()(layers.Dense(8, activation="gelu")(x[:, 0]))

    return export_layers(folder, (15, 15, 3), apply)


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


def open_micro(result):
    return micro.Interpreter.from_file(result["output"], arena_size=result["micro_arena_bytes"])


def run_micro(result, samples, interpreter=None):
    """Takes and gives real numbers, by the scales in flatlite's report."""
    signature = result["file"]["signatures"][0]
    interpreter = interpreter or open_micro(result)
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


def test_each_operation_is_refused_or_runs(flatlite):
    """In integers it shows only that the kernels exist and fit: many cases amplify any rounding."""
    faults, converted = [], 0
    for name, inputs, outputs in recorded_calls(flatlite):
        flags = flags_for(name, inputs)
        if not (result := convert_unless_refused(flatlite, *flags, "--target=micro")):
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


def all_int8(flatlite, samples):
    return (
        "--quantize=int8",
        "--io-type=int8",
        "--integer-only",
        "--calibration",
        flatlite.save(samples),
    )


def test_strips_fit_a_smaller_arena_and_change_no_bit(exported, flatlite):
    folder, samples, _ = exported(bottlenecks)
    whole = convert(flatlite, folder, *all_int8(flatlite, samples))
    limit = whole["micro_arena_bytes"] * 6 // 10
    fitted = convert(flatlite, folder, *all_int8(flatlite, samples), "--max-arena", limit)
    assert fitted["micro_arena_bytes"] <= limit
    assert 0 < fitted["fitting"]["added_multiplications"] <= 0.15
    assert_close(run_micro(fitted, samples[:4]), run_micro(whole, samples[:4]), tolerance=0)


@pytest.mark.parametrize("make", [long_lstm, long_gru])
def test_recurrent_layers_are_small_and_start_afresh(make, exported, flatlite):
    folder, samples, expected = exported(make)
    result = convert(flatlite, folder, *all_int8(flatlite, samples))
    assert result["micro_arena_bytes"] <= 12_000
    assert result["file"]["bytes"] <= 20_000
    assert lowest_sqnr(run_micro(result, samples), expected) > 25
    first, again = run_micro(result, [samples[0], samples[0]])
    assert_close([again], [first], tolerance=0)


def test_reset_gives_variables_their_initial_values(exported, flatlite):
    folder, samples, expected = exported(streaming)
    result = convert(flatlite, folder)
    interpreter = open_micro(result)
    for _ in range(2):
        assert_close(run_micro(result, samples[:3], interpreter), expected[:3])
        interpreter.reset()
    assert_close(run_litert(result["output"], samples), expected)


@pytest.mark.parametrize("make", [cnn, keyword_spotter, lstm, attention])
def test_vela_leaves_nothing_on_the_cpu(make, exported, flatlite):
    folder, samples, expected = exported(make)
    flags = ("-o", flatlite.path(".tflite"), "--target=ethos-u", *all_int8(flatlite, samples))
    result = flatlite.call("convert", folder, *flags)["result"]
    assert result["fallbacks"] == []
    assert operators_left_by_vela(result["output"]) == 0
    interpreter = micro.Interpreter.from_file(result["output"], arena_size=1 << 20)
    assert lowest_sqnr(run_micro(result, samples, interpreter), expected) > 20


def test_what_vela_leaves_is_listed(exported, flatlite):
    folder, samples, _ = exported(cnn)
    flags = ("--target=ethos-u", "--quantize=int8", "--calibration", flatlite.save(samples))
    result = flatlite.call("convert", folder, "-o", flatlite.path(".tflite"), *flags)["result"]
    assert [layer["op"] for layer in result["fallbacks"]] == ["QUANTIZE", "DEQUANTIZE"]
    assert operators_left_by_vela(result["output"]) == 2


def test_state_as_inputs_and_outputs(exported, flatlite):
    folder, _, _ = exported(streaming)
    assert convert(flatlite, folder)["file"]["variables"] == 3  # One tells of a reset.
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
