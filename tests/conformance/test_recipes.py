"""Scripts for post-training quantization run with flatlite's converter in place of TensorFlow's.

Each recipe sets what TensorFlow's guide does, with TensorFlow's own enums, dtypes and data sets.
"""

import keras
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from flatlite import TFLiteConverter
from harness import TESTDATA, assert_close, lowest_sqnr, random_samples, run_tensorflow

pytestmark = [
    pytest.mark.usefixtures("package_calls_program"),
    pytest.mark.filterwarnings("error::flatlite.FlatliteWarning"),
]

MODEL = str(TESTDATA / "fashion_cnn/model")
IMAGES = np.load(TESTDATA / "fashion_cnn/calibration.npy").reshape(-1, 28, 28, 1)
SAMPLES = [{"image": image[np.newaxis].astype(np.float32)} for image in IMAGES[100:]]
OPS_16X8 = tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8


@pytest.fixture(scope="module")
def expected():
    return run_tensorflow(MODEL, SAMPLES)


def representative_dataset():
    for batch in tf.data.Dataset.from_tensor_slices(IMAGES).batch(1).take(100):
        yield [tf.cast(batch, tf.float32)]


def unquantized(_converter):
    pass


def dynamic_range(converter):
    converter.optimizations = [tf.lite.Optimize.DEFAULT]


def float16(converter):
    dynamic_range(converter)
    converter.target_spec.supported_types = [tf.float16]


def float_fallback(converter):
    dynamic_range(converter)
    converter.representative_dataset = representative_dataset


def integer_only(converter, dtype=tf.int8):
    float_fallback(converter)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = dtype
    converter.inference_output_type = dtype


def integer_only_unsigned(converter):
    integer_only(converter, tf.uint8)


def bytes_in_and_floats_out(converter):
    float_fallback(converter)
    converter.inference_input_type = tf.uint8


def int16x8(converter):
    float_fallback(converter)
    converter.target_spec.supported_ops = [OPS_16X8]


def int16x8_with_fallback(converter):
    dynamic_range(converter)
    converter.representative_dataset = tf.lite.RepresentativeDataset(representative_dataset)
    converter.target_spec = tf.lite.TargetSpec([OPS_16X8, tf.lite.OpsSet.TFLITE_BUILTINS])


def run_by_position(content, samples):
    """As the guide's scripts do: by index, rescaling where the file has a scale."""
    interpreter = Interpreter(model_content=content)
    interpreter.allocate_tensors()
    (fed,), (read,) = interpreter.get_input_details(), interpreter.get_output_details()
    for sample in samples:
        (value,) = sample.values()
        scale, zero_point = fed["quantization"]
        if scale:
            bounds = np.iinfo(fed["dtype"])
            value = (np.round(value / scale) + zero_point).clip(bounds.min, bounds.max)
        interpreter.set_tensor(fed["index"], value.astype(fed["dtype"]))
        interpreter.invoke()
        scale, zero_point = read["quantization"]
        yield (interpreter.get_tensor(read["index"]).astype(np.float32) - zero_point) * (scale or 1)


def types_in(content):
    """Of the inputs, of the largest tensor, and of the first convolution's result."""
    interpreter = Interpreter(model_content=content)
    tensors = {tensor["index"]: tensor for tensor in interpreter.get_tensor_details()}
    operators = interpreter._get_ops_details()
    computed = {index for op in operators for index in op["outputs"]}
    stored = [tensor for index, tensor in tensors.items() if index not in computed]
    convolution = next(op for op in operators if op["op_name"] == "CONV_2D")
    return (
        interpreter.get_input_details()[0]["dtype"],
        max(stored, key=lambda tensor: tensor["shape"].prod())["dtype"],
        tensors[convolution["outputs"][0]]["dtype"],
    )


@pytest.mark.parametrize(
    ("recipe", "types", "least_sqnr"),
    [
        (unquantized, (np.float32, np.float32, np.float32), 90),
        (dynamic_range, (np.float32, np.int8, np.float32), 30),
        (float16, (np.float32, np.float16, np.float32), 55),
        (float_fallback, (np.float32, np.int8, np.int8), 25),
        (integer_only, (np.int8, np.int8, np.int8), 25),
        (integer_only_unsigned, (np.uint8, np.int8, np.int8), 25),
        (bytes_in_and_floats_out, (np.uint8, np.int8, np.int8), 25),
        (int16x8, (np.float32, np.int8, np.int16), 30),
        (int16x8_with_fallback, (np.float32, np.int8, np.int16), 30),
    ],
)
def test_recipe(recipe, types, least_sqnr, expected):
    converter = TFLiteConverter.from_saved_model(MODEL)
    recipe(converter)
    content = converter.convert()
    assert types_in(content) == types
    actual = [{"scores": scores} for scores in run_by_position(content, SAMPLES)]
    assert lowest_sqnr(actual, expected) > least_sqnr


def test_samples_that_name_their_signature():
    folder = TESTDATA / "two_signatures/model"
    samples = random_samples(40, x=(1, 6))
    names = ["serving_default", "embed"]
    converter = TFLiteConverter.from_saved_model(folder, signature_keys=names, tags={"serve"})
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ((n, s) for n in names for s in samples)
    embed = Interpreter(model_content=converter.convert()).get_signature_runner("embed")
    assert converter.report["calibration_samples"] == 80
    actual = [embed(**sample) for sample in samples]
    assert lowest_sqnr(actual, run_tensorflow(folder, samples, "embed")) > 25


def test_from_keras_model():
    model = keras.Sequential([keras.Input((5,)), keras.layers.Dense(3, activation="tanh")])
    samples = random_samples(2, x=(1, 5))
    results = run_by_position(TFLiteConverter.from_keras_model(model).convert(), samples)
    assert_close([{"y": y} for y in results], [{"y": model(s["x"]).numpy()} for s in samples])
