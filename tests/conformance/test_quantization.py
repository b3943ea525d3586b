"""Each mode of quantization, and models that arrive quantized, in LiteRT."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from harness import export_function, lowest_sqnr, random_samples, run_litert, run_tensorflow
from tensorflow.compiler.mlir.quantization.tensorflow import quantization_options_pb2
from tensorflow.compiler.mlir.quantization.tensorflow.python import quantize_model

IMAGE = (1, 8, 8, 4)
CALIBRATION = random_samples(48, seed=1, x=IMAGE)
SAMPLES = random_samples(6, x=IMAGE)
fake = tf.quantization.fake_quant_with_min_max_vars


def weights(*shape):
    """Of a size that keeps a layer's results about as large as its inputs."""
    inputs = np.prod(shape[:-1])
    return np.random.default_rng(shape).normal(0, inputs**-0.5, shape).astype(np.float32)


def convolutional(x):
    x = tf.nn.conv2d(x, weights(3, 3, 4, 32), 1, "SAME") + weights(32)
    x = x * tf.nn.relu6(x + 3) / 6
    x = x + tf.nn.depthwise_conv2d(x, weights(3, 3, 32, 1), [1, 1, 1, 1], "SAME")
    x = tf.nn.conv2d_transpose(x, weights(2, 2, 8, 32), [1, 16, 16, 8], 2)
    x = tf.nn.conv2d(tf.nn.max_pool2d(x, 2, 2, "VALID"), weights(1, 1, 8, 1), 1, "SAME") + 0.5
    return {"y": tf.reshape(x, [-1, 64]) @ weights(64, 20) + weights(20)}


def attentive(x):
    tokens = tf.reshape(x, [8, 32])
    mean, variance = tf.nn.moments(tokens, [1], keepdims=True)
    normal = (tokens - mean) * tf.math.rsqrt(variance + 1e-3)
    scores = tf.matmul(normal @ weights(32, 32), normal, transpose_b=True) / 8
    mixed = tf.nn.softmax(scores + np.triu(np.full((8, 8), -1e9, np.float32), 1)) @ normal
    table = tf.constant(weights(32, 40))
    return {"y": tf.nn.gelu(mixed) @ table + weights(40) + tf.gather(table, tf.range(8))}


def save(folder, function):
    return export_function(folder, function, x=tf.TensorSpec(IMAGE))


@pytest.fixture(scope="module", params=[convolutional, attentive])
def network(request, tmp_path_factory):
    folder = save(tmp_path_factory.mktemp("network"), request.param)
    return folder, run_tensorflow(folder, SAMPLES)


def product_types(file):
    """The element types of what the convolutions and matrix products give."""
    interpreter = tf.lite.Interpreter(model_path=str(file))
    products = ("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", "BATCH_MATMUL")
    tensors = {tensor["index"]: tensor["dtype"] for tensor in interpreter.get_tensor_details()}
    operators = interpreter._get_ops_details()
    return {tensors[op["outputs"][0]] for op in operators if op["op_name"] in products}


@pytest.mark.parametrize(
    ("flags", "least_sqnr"),
    [
        ("float16", 60),
        ("weights", 38),
        ("dynamic", 35),
        ("int8 --integer-only", 25),
        ("int8 --integer-only --effort max", 25),
        ("int16x8 --integer-only", 35),
        ("int8 --min-sqnr 36", 34),
    ],
)
def test_mode(flatlite, network, flags, least_sqnr):
    folder, expected = network
    calibration = CALIBRATION if flags.startswith("int") else None
    file = flatlite.convert(folder, "--quantize", *flags.split(), calibration=calibration)
    assert lowest_sqnr(run_litert(file, SAMPLES), expected) > least_sqnr
    assert lowest_sqnr(run_litert(file, SAMPLES, reference=True), expected) > least_sqnr
    # TensorFlow's own interpreter has an older XNNPACK, with faults of its own.
    runner = tf.lite.Interpreter(model_path=str(file)).get_signature_runner()
    assert lowest_sqnr([runner(**sample) for sample in SAMPLES], expected) > least_sqnr


@pytest.mark.parametrize(
    ("mode", "dtype"), [("int8", "int8"), ("int8", "uint8"), ("int16x8", "int16")]
)
def test_integer_inputs_and_outputs(flatlite, network, mode, dtype):
    folder, expected = network
    file = flatlite.convert(folder, "--quantize", mode, "--io-type", dtype, calibration=CALIBRATION)
    runner = tf.lite.Interpreter(model_path=str(file)).get_signature_runner()
    scale, zero = runner.get_input_details()["x"]["quantization"]
    limits = np.iinfo(dtype)
    levels = [np.round(s["x"] / scale + zero).clip(limits.min, limits.max) for s in SAMPLES]
    results = run_litert(file, [{"x": x.astype(dtype)} for x in levels])
    assert results[0]["y"].dtype == dtype
    scale, zero = runner.get_output_details()["y"]["quantization"]
    real = [{"y": (result["y"].astype(np.float32) - zero) * scale} for result in results]
    assert lowest_sqnr(real, expected) > 25


def test_a_float_file_quantizes_like_its_source(flatlite, network):
    folder, expected = network
    converter = tf.lite.TFLiteConverter.from_saved_model(str(folder))
    source = flatlite.path(".tflite")
    source.write_bytes(converter.convert())
    file = flatlite.convert(source, "--quantize", "int8", calibration=CALIBRATION)
    assert product_types(file) == {np.int8}
    assert lowest_sqnr(run_litert(file, SAMPLES), expected) > 25


def test_dead_layers_and_extreme_ratios_still_load(flatlite, tmp_path):
    def serve(x):
        dead = tf.nn.relu(tf.nn.conv2d(x * 1e4, weights(1, 1, 4, 4), 1, "SAME") - 1e9)
        faint = tf.nn.conv2d(x, weights(3, 3, 4, 4) * [1, 0, 1e-12, 1e-25], 1, "SAME") + weights(4)
        return {"y": tf.nn.conv2d(dead, weights(1, 1, 4, 4), 1, "SAME") + faint + x * 1e-9}

    folder = save(tmp_path / "model", serve)
    file = flatlite.convert(folder, "--quantize", "int8", calibration=CALIBRATION)
    assert lowest_sqnr(run_litert(file, SAMPLES), run_tensorflow(folder, SAMPLES)) > 35


def by_channel(kernel):
    """Rounds each channel of the last axis to its own symmetric range."""
    bound = np.abs(kernel).reshape(-1, kernel.shape[-1]).max(0)
    return tf.quantization.fake_quant_with_min_max_vars_per_channel(
        kernel, -bound, bound, narrow_range=True
    )


def trained_with_fake_quant(x):
    x = tf.nn.conv2d(fake(x, -1.0, 1.0), by_channel(weights(3, 3, 4, 8)), 1, "SAME") + weights(8)
    x = fake(tf.nn.relu6(x), 0.0, 2.5)
    kernel = tf.reshape(by_channel(weights(3, 3, 8)), [3, 3, 8, 1])
    y = fake(tf.nn.depthwise_conv2d(x, kernel, [1, 1, 1, 1], "SAME"), -2.0, 2.0)
    x = tf.nn.max_pool2d(fake(x + y, -2.0, 4.0), 2, 2, "VALID")
    x = tf.reshape(x, [1, 128]) @ fake(weights(128, 10), -0.3, 0.3, narrow_range=True)
    return {"y": fake(x, -4.0, 4.0)}


def trained_with_quantize_and_dequantize(x):
    def rounded(value, bound, **options):
        return tf.quantization.quantize_and_dequantize_v2(
            value, -bound, bound, range_given=True, **options
        )

    kernel = rounded(weights(3, 3, 4, 8), 0.5, narrow_range=True)
    x = rounded(tf.nn.relu(tf.nn.conv2d(rounded(x, 1.0), kernel, 2, "SAME") + weights(8)), 2.0)
    x = tf.reshape(x, [1, 128]) @ rounded(weights(128, 10), 0.3, narrow_range=True)
    return {"y": rounded(x, 2.0)}


@pytest.mark.parametrize(
    ("serve", "step"),
    [(trained_with_fake_quant, 8 / 255), (trained_with_quantize_and_dequantize, 2 / 127)],
)
def test_quantization_aware_models_need_no_samples(flatlite, tmp_path, serve, step):
    folder = save(tmp_path / "model", serve)
    file = flatlite.convert(folder)
    assert product_types(file) == {np.int8}
    # Integer kernels break ties in their own way, which moves a few results by one level.
    pairs = zip(run_litert(file, SAMPLES), run_tensorflow(folder, SAMPLES), strict=True)
    steps = np.round([np.abs(ours["y"] - theirs["y"]) / step for ours, theirs in pairs])
    assert steps.max() <= 1
    assert steps.mean() < 0.2


def layered(x):
    x = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, weights(3, 3, 4, 32), 2, "SAME"), weights(32)))
    x = tf.nn.depthwise_conv2d(x, weights(3, 3, 32, 1) * 4, [1, 1, 1, 1], "SAME")
    x = tf.nn.max_pool2d(tf.nn.relu6(tf.nn.bias_add(x, weights(32))), 2, 2, "VALID")
    x = x + tf.nn.conv2d(x, weights(1, 1, 32, 32), 1, "VALID")
    x = tf.nn.relu(tf.nn.bias_add(tf.reshape(x, [-1, 128]) @ weights(128, 64), weights(64)))
    return {"y": tf.nn.bias_add(x @ weights(64, 16), weights(16))}


@pytest.mark.parametrize(
    ("method", "op_set", "per_channel", "dtype"),
    [
        ("METHOD_STATIC_RANGE_INT8", "TF", False, np.int8),
        ("METHOD_STATIC_RANGE_INT8", "XLA", False, np.int8),
        ("METHOD_STATIC_RANGE_INT8", "XLA", True, np.int8),
        ("METHOD_STATIC_RANGE_WEIGHT_ONLY_INT8", "XLA", True, np.float32),
    ],
)
def test_models_from_tensorflows_quantizer(flatlite, tmp_path, method, op_set, per_channel, dtype):
    options = quantization_options_pb2.QuantizationOptions(
        quantization_method={"preset_method": method},
        op_set=op_set,
        enable_per_channel_quantization=per_channel,
    )
    source, folder = save(tmp_path / "float", layered), tmp_path / "quantized"
    samples = CALIBRATION[:8] if dtype == np.int8 else None
    quantize_model.quantize(str(source), str(folder), options, samples)
    file = flatlite.convert(folder)
    # The XLA form leaves a depthwise convolution in float.
    assert product_types(file) == ({dtype, np.float32} if op_set == "XLA" else {dtype})
    assert file.stat().st_size < flatlite.convert(source).stat().st_size / 2
    assert lowest_sqnr(run_litert(file, SAMPLES), run_tensorflow(folder, SAMPLES)) > 32


@pytest.mark.parametrize(("steps", "stays_a_loop"), [(6, False), (40, True)])
def test_int8_unrolls_only_a_short_recurrent_layer(steps, stays_a_loop, flatlite, tmp_path):
    keras.utils.set_random_seed(0)
    x = keras.Input((steps, 12), batch_size=1, name="x")
    y = keras.layers.LSTM(16, return_sequences=True)(x)
    keras.Model(x, {"y": y}).export(str(tmp_path / "model"), verbose=False)
    samples = random_samples(32, x=(1, steps, 12))
    file = flatlite.convert(
        tmp_path / "model", "--quantize", "int8", "--integer-only", calibration=samples[6:]
    )
    expected = run_tensorflow(tmp_path / "model", samples[:6])
    assert lowest_sqnr(run_litert(file, samples[:6]), expected) > 25
    assert ("WHILE" in str(flatlite.call("inspect", file))) == stays_a_loop
    assert file.stat().st_size < (12_000 if stays_a_loop else 32_000)
