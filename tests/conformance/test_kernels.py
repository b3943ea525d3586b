"""Both kernel sets match TensorFlow's reference kernels to the bit, on TensorFlow's own files."""

import numpy as np
import pytest
import tensorflow as tf
from harness import export_function, random_samples

SHAPES = {"x": (1, 9, 10, 20), "y": (1, 9, 10, 20)}
OPERATOR_SETS = {
    np.int8: tf.lite.OpsSet.TFLITE_BUILTINS_INT8,
    np.int16: tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8,
}


def weights(*shape):
    return np.random.default_rng(shape).normal(0, 0.3, shape).astype(np.float32)


def in_both_widths(x, y):
    """Each output is named after the builtin that makes it."""
    return {
        "CONV_2D": tf.nn.conv2d(x, weights(3, 3, 20, 37), 2, "SAME") + weights(37),
        "CONV_2D.relu": tf.nn.relu6(tf.nn.conv2d(x, weights(1, 1, 20, 9), 1, "SAME") + weights(9)),
        "DEPTHWISE_CONV_2D": tf.nn.depthwise_conv2d(x, weights(5, 3, 20, 1), [1] * 4, "SAME"),
        "TRANSPOSE_CONV": tf.nn.conv2d_transpose(x, weights(3, 3, 6, 20), [1, 18, 20, 6], 2),
        "FULLY_CONNECTED": tf.reshape(x, [18, 100]) @ weights(100, 33) + weights(33),
        "BATCH_MATMUL": tf.matmul(x, y, transpose_b=True),
        "ADD": x + y,
        "SUB": y - x,
        "MUL": x * y,
        "AVERAGE_POOL_2D": tf.nn.avg_pool2d(x, 3, 2, "SAME"),
        "MAX_POOL_2D": tf.nn.max_pool2d(x, 3, 2, "SAME"),
        "MEAN": tf.reduce_mean(x, [1, 2]),
        "SOFTMAX": tf.nn.softmax(y),
        "LOGISTIC": tf.sigmoid(y),
        "TANH": tf.tanh(y),
        "LEAKY_RELU": tf.nn.leaky_relu(x, 0.1),
        "RESIZE_BILINEAR": tf.image.resize(x, [14, 23]),
        "CONCATENATION": tf.concat([x, y], 3),
    }


def in_int8(x, y):
    return in_both_widths(x, y) | {
        "HARD_SWISH": y * tf.nn.relu6(y + 3) * (1 / 6),
        "SQUARED_DIFFERENCE": tf.math.squared_difference(x, y),
        # Their int16 tables differ between builds of TensorFlow: see InterpolatedTable.
        "EXP": tf.exp(x),
        "RSQRT": tf.math.rsqrt(tf.abs(y) + 0.5),
        "GELU": tf.nn.gelu(y),
        "LOG_SOFTMAX": tf.nn.log_softmax(y),
        "L2_NORMALIZATION": tf.math.l2_normalize(x, -1),
    }


def convert_with_tensorflow(saved_model, dtype, samples):
    converter = tf.lite.TFLiteConverter.from_saved_model(str(saved_model))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: iter(samples)
    converter.target_spec.supported_ops = [OPERATOR_SETS[dtype]]
    return converter.convert()


@pytest.mark.parametrize(("dtype", "function"), [(np.int8, in_int8), (np.int16, in_both_widths)])
def test_quantized_kernels_are_bit_exact(flatlite, tmp_path, dtype, function):
    specs = {name: tf.TensorSpec(shape, name=name) for name, shape in SHAPES.items()}
    saved_model = export_function(tmp_path / "model", function, **specs)
    samples = [{"x": s["x"] + 0.3, "y": s["y"] * 5} for s in random_samples(12, **SHAPES)]
    file = tmp_path / "tensorflow.tflite"
    # With few samples to calibrate on, the others saturate here and there.
    file.write_bytes(convert_with_tensorflow(saved_model, dtype, samples[:2]))

    resolver = tf.lite.experimental.OpResolverType.BUILTIN_REF
    interpreter = tf.lite.Interpreter(str(file), experimental_op_resolver_type=resolver)
    runner = interpreter.get_signature_runner()
    expected = [runner(**sample) for sample in samples]
    quantized = {
        operator["op_name"]
        for operator in interpreter._get_ops_details()
        if operator["result_types"] == [dtype]
    }
    assert {name.partition(".")[0] for name in expected[0]} <= quantized

    for kernels in ("reference", "fast"):
        actual = flatlite.run(file, samples, "--kernels", kernels)
        different = {
            name
            for got, wanted in zip(actual, expected, strict=True)
            for name in wanted
            if not np.array_equal(got[name], wanted[name])
        }
        assert not different, kernels
