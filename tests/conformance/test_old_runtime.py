"""tflite-runtime 2.14 computes what min_runtime_version and --min-runtime promise it will."""

import keras
import pytest
import tensorflow as tf
from devices import DeviceError, open_device
from harness import assert_close, export_function, lowest_sqnr, random_samples, run_tensorflow
from sweep import convert_unless_refused, flags_for, recorded_calls, with_infinities


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    with open_device("old", tmp_path_factory.mktemp("old")) as run:
        yield lambda file, signature, inputs: run(file, signature, inputs, {})[0]


def release_of(report):
    return tuple(map(int, report["min_runtime_version"].split(".")))[:2]


def test_each_operation_is_refused_or_runs(old, flatlite):
    faults, converted = [], 0
    for name, inputs, outputs in recorded_calls(flatlite):
        report = convert_unless_refused(flatlite, *flags_for(name, inputs), "--min-runtime=2.14")
        if not report:
            continue
        converted += 1
        try:
            assert release_of(report) <= (2, 14)
            actual = old(report["output"], name, inputs)
            assert_close([{key: with_infinities(y) for key, y in actual.items()}], [outputs])
        except (AssertionError, DeviceError) as fault:
            faults.append(f"{name}: {fault}")
    assert not faults, "\n".join(faults)
    assert converted >= 170


@pytest.mark.parametrize("mode", ["dynamic", "int8", "int16x8"])
def test_a_quantized_block_of_a_transformer(mode, old, flatlite, tmp_path):
    keras.utils.set_random_seed(0)
    x = keras.Input((6, 32), name="x")
    hidden = keras.layers.Dense(64, activation="gelu")(keras.layers.LayerNormalization()(x))
    keras.Model(x, {"y": keras.layers.Dense(32)(hidden) + x}).export(
        str(tmp_path / "model"), verbose=False
    )
    samples = random_samples(24, x=(1, 6, 32))
    flags = ("--quantize", mode, "--calibration", flatlite.save(samples), "--min-runtime", "2.14")
    file = flatlite.convert(tmp_path / "model", *flags)
    results = [old(file, "serving_default", sample) for sample in samples[:4]]
    assert lowest_sqnr(results, run_tensorflow(tmp_path / "model", samples[:4])) > 30


def test_a_file_that_it_would_crash_on_says_so(old, flatlite, tmp_path):
    serve = lambda x: {"y": x * tf.reduce_mean(x, [1, 2, 4], keepdims=True)}
    folder = export_function(tmp_path / "model", serve, x=tf.TensorSpec([None, 3, 3, 2, 2]))
    samples = random_samples(1, x=(2, 3, 3, 2, 2))
    plain = flatlite.call("convert", folder, "-o", flatlite.path(".tflite"))["result"]
    assert release_of(plain) == (2, 15)
    with pytest.raises(DeviceError):
        old(plain["output"], "serving_default", samples[0])
    file = flatlite.convert(folder, "--min-runtime", "2.14")
    assert_close([old(file, "serving_default", samples[0])], run_tensorflow(folder, samples))
