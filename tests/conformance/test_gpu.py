"""Files are right on LiteRT's GPU accelerator, and stay on it where flatlite says so."""

import numpy as np
import pytest
import tensorflow as tf
from devices import open_device
from harness import (
    TESTDATA,
    assert_close,
    export_function,
    lowest_sqnr,
    random_samples,
    run_tensorflow,
)
from operation_cases.common import weights
from sweep import convert_unless_refused, flags_for, recorded_calls

# The shaders' exponentials and roots are less exact than a CPU's.
TOLERANCE = 2e-3
IMAGE = (1, 5, 5, 4)
ONE_PIXEL_AROUND = [[0, 0], [1, 1], [1, 1], [0, 0]]


def convolved(x):
    return tf.nn.conv2d(x, weights(3, 3, 4, 4), 1, "VALID")


def masked_maximum(x):
    return tf.reduce_max(tf.where([False, True, True, True], x, -np.inf), -1)


def running_rows(x):
    return tf.scan(lambda total, row: tf.tanh(total + row), x)


def twice(x):
    y = tf.sin(x)
    return y, y, x


# Each is wrong on the GPU, or stops it, when it is written the obvious way.
FAULTS = {
    "flatten_then_dense": (lambda x: tf.reshape(x, [1, -1]) @ weights(100, 3), IMAGE),
    "selu": (tf.nn.selu, (2, 6)),
    "constant_vector": (lambda x: x * weights(6), (6,)),
    "constant_matrix": (lambda x: weights(3, 6) - x, (3, 6)),
    "constant_batch": (lambda x: x + weights(2, 5, 5, 4), IMAGE),
    "constant_base": (lambda x: tf.pow(3.0, x), (3, 6)),
    "integers_for_each_column": (lambda x: tf.cast(x * 9, tf.int32) * [3, 1], (6, 2)),
    "integers_ahead": (lambda x: tf.less([0, 2, 4], tf.cast(x * 9, tf.int32)), (6, 1)),
    "masked_maximum": (masked_maximum, (3, 4)),
    "padded_pool": (
        lambda x: tf.nn.max_pool2d(tf.pad(x - 2, ONE_PIXEL_AROUND), 2, 2, "VALID"),
        IMAGE,
    ),
    "padded_with_ones": (
        lambda x: convolved(tf.pad(x, ONE_PIXEL_AROUND, constant_values=1)),
        IMAGE,
    ),
    "three_axes_padded": (lambda x: tf.pad(x, [[0, 1], [1, 2], [2, 0]]), (2, 4, 6)),
    "three_axes_mirrored": (lambda x: tf.pad(x, [[0, 1], [1, 2], [2, 0]], "REFLECT"), (2, 4, 6)),
    "factor_adds_channels": (lambda x: convolved(x * weights(4)), (1, 5, 5, 1)),
    "layer_is_also_an_output": (lambda x: (y := convolved(x), y * weights(4)), IMAGE),
    "odd_image_enlarged": (
        lambda x: tf.nn.conv2d_transpose(x, weights(3, 3, 2, 4), [1, 10, 10, 2], 2),
        IMAGE,
    ),
    "six_channels_reversed": (lambda x: tf.reverse(x, [1]), (2, 6)),
    "largest_five": (lambda x: tuple(tf.math.top_k(x, 5)), (1, 6)),
    "first_of_equals": (lambda x: tf.argmax(tf.cast(x > 0, tf.float32), 1, tf.int32), (8, 7)),
    "bits": (lambda x: tf.bitcast(x, tf.int32) + 3, (2, 8)),
    "matrix_times_itself": (lambda x: x @ x, (2, 4, 4)),
    "repeated_outputs": (twice, (2, 6)),
    "list_of_a_loop": (running_rows, (3, 2, 6)),
    "branch_on_a_scalar": (
        lambda x: tf.cond(x[0, 0] > 0, lambda: x + 1, lambda: tf.tanh(x)),
        (2, 6),
    ),
}

# Cases of the sweep whose operators the GPU lacks as they stand.
SPELLED = ["blocks", "einsum_attention", "gru_cell", "transposed"]


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    with open_device("gpu", tmp_path_factory.mktemp("gpu")) as run:
        yield run


def convert(flatlite, folder, *flags):
    return flatlite.call("convert", folder, "-o", flatlite.path(".tflite"), *flags)["result"]


@pytest.mark.parametrize("name", FAULTS)
def test_no_form_that_it_gets_wrong(name, gpu, flatlite, tmp_path):
    function, shape = FAULTS[name]
    serve = lambda x: {f"y{i}": y for i, y in enumerate(tf.nest.flatten(function(x)))}
    folder = export_function(tmp_path / "model", serve, x=tf.TensorSpec(shape))
    (sample,) = random_samples(1, x=shape)
    (expected,) = run_tensorflow(folder, [sample])
    files = {
        flatlite.convert(folder, "--target", target).read_bytes() for target in ("litert", "gpu")
    }
    for content in files:
        (file := flatlite.path(".tflite")).write_bytes(content)
        assert_close([gpu(file, "serving_default", sample, expected)[0]], [expected], TOLERANCE)


@pytest.mark.parametrize("mode", ["none", "weights", "float16", "dynamic", "int8"])
@pytest.mark.parametrize(
    ("model", "shapes"),
    [("fashion_cnn", {"image": (1, 28, 28, 1)}), ("keras3_lstm", {"steps": (1, 6, 3)})],
)
def test_networks_run_whole(model, shapes, mode, gpu, flatlite):
    folder, samples = TESTDATA / model / "model", random_samples(16, **shapes)
    flags = ["--quantize", mode, "--calibration", flatlite.save(samples)]
    report = convert(flatlite, folder, "--target", "gpu", *flags)
    (expected,) = run_tensorflow(folder, samples[:1])
    outputs, whole = gpu(report["output"], "serving_default", samples[0], expected)
    assert lowest_sqnr([outputs], [expected]) > (60 if mode == "none" else 20)
    assert whole
    assert report["fallbacks"] == []


def conv(x, size, strides, padding="SAME", dilations=1, depth=32):
    return tf.nn.conv2d(x, weights(*size, depth, 64), strides, padding, dilations=dilations)


def depthwise(x, size, stride, multiplier=1):
    return tf.nn.depthwise_conv2d(x, weights(*size, 32, multiplier), [1, stride, stride, 1], "SAME")


def enlarged(x, size, stride):
    shape = [1, 9 * stride, 8 * stride, 64]
    return tf.nn.conv2d_transpose(x, weights(*size, 64, 32), shape, stride)


def every_window(x):
    """The GPU has kernels of its own for int8 weights."""
    return {
        "shortcut": conv(x, (1, 1), 2),
        "shortcut_along_rows": conv(x, (1, 1), [1, 3], "VALID"),
        "shortcut_in_groups": conv(x, (1, 1), 2, depth=16),
        "pointwise": conv(x, (1, 1), 1),
        "pointwise_in_groups": conv(x, (1, 1), 1, depth=16),
        "padded_pointwise": conv(tf.pad(x, ONE_PIXEL_AROUND), (1, 1), 1, "VALID"),
        "strided": conv(x, (3, 3), 2),
        "strided_row": conv(x, (1, 3), 2),
        "strided_column": conv(x, (3, 1), 2),
        "patches": conv(x, (2, 2), 2, "VALID"),
        "whole_image": conv(x, (9, 8), 1, "VALID"),
        "dilated": conv(x, (3, 3), 1, dilations=2),
        "in_groups": conv(x, (3, 3), 1, depth=8),
        "depthwise": depthwise(x, (7, 7), 2),
        "depthwise_multiplied": depthwise(x, (3, 3), 1, 4),
        "enlarged": enlarged(x, (3, 3), 2),
        "enlarged_pointwise": enlarged(x, (1, 1), 2),
    }


@pytest.mark.parametrize("mode", ["weights", "dynamic", "int8"])
def test_quantized_convolutions(mode, gpu, flatlite, tmp_path):
    shape = (1, 9, 8, 32)
    folder = export_function(tmp_path / "model", every_window, x=tf.TensorSpec(shape))
    samples = random_samples(16, x=shape)
    file = flatlite.convert(folder, "--quantize", mode, calibration=samples)
    (expected,) = run_tensorflow(folder, samples[:1])
    outputs, _ = gpu(file, "serving_default", samples[0], expected)
    sqnr = {key: lowest_sqnr([{key: outputs[key]}], [{key: y}]) for key, y in expected.items()}
    assert min(sqnr.values()) > 25, {key: value for key, value in sqnr.items() if value <= 25}


def test_products_with_int8_weights_load(gpu, flatlite, tmp_path):
    serve = lambda x: {"right": x @ weights(4, 32, 16), "left": weights(80, 18) @ x}
    folder = export_function(tmp_path / "model", serve, x=tf.TensorSpec((4, 18, 32)))
    (sample,) = random_samples(1, x=(4, 18, 32))
    file = flatlite.convert(folder, "--quantize", "weights", "--target", "gpu")
    (expected,) = run_tensorflow(folder, [sample])
    assert lowest_sqnr([gpu(file, "serving_default", sample, expected)[0]], [expected]) > 35


def test_int16_is_not_taken_for_plain_integers(gpu, flatlite, tmp_path):
    def serve(x):
        y = convolved(tf.pad(x, ONE_PIXEL_AROUND))
        return {"y": convolved(tf.abs(y) * tf.sigmoid(y) + x * weights(4))}

    folder = export_function(tmp_path / "model", serve, x=tf.TensorSpec(IMAGE))
    samples = random_samples(16, x=IMAGE)
    file = flatlite.convert(folder, "--quantize", "int16x8", calibration=samples)
    (expected,) = run_tensorflow(folder, samples[:1])
    assert lowest_sqnr([gpu(file, "serving_default", samples[0], expected)[0]], [expected]) > 35


def test_what_falls_back_is_listed(gpu, flatlite, tmp_path):
    serve = lambda x: {"y": tf.nn.local_response_normalization(tf.sin(x), name="neighbours")}
    folder = export_function(tmp_path / "model", serve, x=tf.TensorSpec(IMAGE))
    report = convert(flatlite, folder, "--target", "gpu")
    assert [layer["name"] for layer in report["fallbacks"]] == ["neighbours"]
    (sample,) = random_samples(1, x=IMAGE)
    assert not gpu(report["output"], "serving_default", sample, {"y": sample["x"]})[1]


def test_sizes_that_the_data_decides_are_refused(flatlite, tmp_path):
    serve = lambda x: {"y": tf.boolean_mask(x, x > 0, name="positive")}
    folder = export_function(tmp_path / "model", serve, x=tf.TensorSpec([6]))
    flags = ("-o", flatlite.path(".tflite"), "--target", "gpu")
    assert "positive" in flatlite.call("convert", folder, *flags, exit_code=3)["error"]["message"]


def test_spelled_operations_stay_on_it(gpu, flatlite):
    calls = {name: call for name, *call in recorded_calls(flatlite)}
    for name in SPELLED:
        inputs, expected = calls[name]
        report = convert_unless_refused(flatlite, *flags_for(name, inputs), "--target=gpu")
        outputs, whole = gpu(report["output"], name, inputs, expected)
        assert_close([outputs], [expected], TOLERANCE)
        assert whole, name
