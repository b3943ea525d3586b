"""flatlite.TFLiteConverter beside TensorFlow's, with the same source and the same settings."""

import flatlite
import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from ai_edge_litert.interpreter import Interpreter
from harness import TESTDATA, assert_close, export_function, lowest_sqnr, random_samples

pytestmark = [
    pytest.mark.usefixtures("package_calls_program"),
    pytest.mark.filterwarnings("error::flatlite.FlatliteWarning"),
]

OPTIMIZED = dict(optimizations=[tf.lite.Optimize.DEFAULT])
INT8_PORTS = dict(inference_input_type=tf.int8, inference_output_type=tf.int8)
CNN = str(TESTDATA / "fashion_cnn/model")


def converted(library, method, *source, **settings):
    converter = getattr(library.TFLiteConverter, method)(*source)
    for name, value in settings.items():
        setattr(converter.target_spec if name.startswith("supported") else converter, name, value)
    return Interpreter(model_content=converter.convert())


def both(method, *source, **settings):
    return [converted(library, method, *source, **settings) for library in (flatlite, tf.lite)]


def by_name(interpreter, samples, signature=None):
    return [interpreter.get_signature_runner(signature)(**sample) for sample in samples]


def by_position(interpreter, *arrays):
    interpreter.allocate_tensors()
    for port, array in zip(interpreter.get_input_details(), arrays, strict=True):
        interpreter.set_tensor(port["index"], array)
    interpreter.invoke()
    ports = interpreter.get_output_details()
    return {str(i): interpreter.get_tensor(port["index"]) for i, port in enumerate(ports)}


def weights_of(interpreter):
    """The operator, the type and the number of scales of each layer's weights."""
    tensors = {tensor["index"]: tensor for tensor in interpreter.get_tensor_details()}
    return [
        (op["op_name"], weights["dtype"], len(weights["quantization_parameters"]["scales"]))
        for op in interpreter._get_ops_details()
        if op["op_name"] in ("CONV_2D", "FULLY_CONNECTED")
        for weights in [tensors[op["inputs"][1]]]
    ]


def matrix(rows, columns):
    return np.random.default_rng(rows).normal(0, rows**-0.5, (rows, columns)).astype(np.float32)


def test_defaults_can_be_read():
    ours, theirs = (each.TFLiteConverter.from_saved_model(CNN) for each in (flatlite, tf.lite))
    names = [name for name in vars(theirs) if hasattr(ours, name) and name != "target_spec"]
    assert {name for name in vars(theirs) if name.startswith("experimental")} <= set(names)
    assert {"allow_custom_ops", "optimizations", "inference_input_type"} <= set(names)
    for name in names:
        assert getattr(theirs, name) == getattr(ours, name), name
    public = {name for name in vars(theirs.target_spec) if not name.startswith("_")}
    assert set(vars(ours.target_spec)) == public


def images():
    for image in np.load(TESTDATA / "fashion_cnn/calibration.npy")[:20]:
        yield [image.reshape(1, 28, 28, 1).astype(np.float32)]


@pytest.mark.parametrize("switch", ["", "_quantization_for_dense_layers"])
@pytest.mark.parametrize(
    "settings",
    [{}, OPTIMIZED, dict(OPTIMIZED, representative_dataset=images)],
    ids=["float", "dynamic", "int8"],
)
def test_switches_for_per_tensor_weights(switch, settings):
    switches = {f"_experimental_disable_per_channel{switch}": True}
    ours, theirs = both("from_saved_model", CNN, **settings, **switches)
    assert weights_of(ours) == weights_of(theirs)


class Scorer(tf.Module):
    def __init__(self):
        self.weights = tf.Variable(matrix(4, 3))

    @tf.function
    def score(self, x):
        return {"scores": tf.tanh(x @ self.weights)}

    @tf.function
    def double(self, x):
        return 2 * x

    @tf.function
    def nested(self, a, b):
        return a @ self.weights - 1, [a - b, {"most": tf.reduce_max(b, 1)}]


ROW = tf.TensorSpec([1, 4])


@pytest.mark.parametrize("count", [1, 2])
def test_concrete_functions_with_their_object(count):
    scorer = Scorer()
    functions = [f.get_concrete_function(ROW) for f in (scorer.score, scorer.double)][:count]
    ours, theirs = both("from_concrete_functions", functions, scorer)
    assert ours.get_signature_list() == theirs.get_signature_list()
    samples = random_samples(2, x=(1, 4))
    for key in theirs.get_signature_list():
        assert_close(by_name(ours, samples, key), by_name(theirs, samples, key))


def test_concrete_function_alone_with_nested_outputs():
    scorer = Scorer()
    ours, theirs = both("from_concrete_functions", [scorer.nested.get_concrete_function(ROW, ROW)])
    arrays = random_samples(1, a=(1, 4), b=(1, 4))[0].values()
    assert_close([by_position(ours, *arrays)], [by_position(theirs, *arrays)])


@pytest.mark.parametrize("library", [keras, tf_keras])
def test_concrete_function_of_a_keras_model(library):
    layers = library.layers
    model = library.Sequential([library.Input((4,)), layers.Dropout(0.5), layers.Dense(3)])
    function = tf.function(lambda x: model(x)).get_concrete_function(ROW)
    x = matrix(1, 4)
    for owner in (None, model):
        ours = converted(flatlite, "from_concrete_functions", [function], owner)
        assert_close([by_position(ours, x)], [{"0": model(x).numpy()}])


def test_arguments_out_of_the_files_order_are_warned_of():
    function = tf.function(lambda z, a: z - a).get_concrete_function(ROW, ROW)
    with pytest.warns(flatlite.FlatliteWarning, match=r"inputs are \['a', 'z'\]"):
        converted(flatlite, "from_concrete_functions", [function])


@pytest.mark.parametrize("library", [flatlite, tf.lite])
def test_function_that_is_not_concrete_is_refused(library):
    with pytest.raises(ValueError, match="get_concrete_function"):
        library.TFLiteConverter.from_concrete_functions([Scorer().score])


def two_headed(library, batch_size=None):
    """Its inputs have one shape, and are declared against the order of their names."""
    small, large = (library.Input((4,), batch_size, name=name) for name in ("small", "large"))
    score = library.layers.Dense(2, name="score")(small)
    box = library.layers.Dense(4, name="box")(large)
    return library.Model([small, large], [score, box])


@pytest.mark.parametrize("library", [keras, tf_keras])
@pytest.mark.parametrize("batch_size", [None, 2])
def test_keras_models_keep_names_and_shapes(library, batch_size):
    ours, theirs = both("from_keras_model", two_headed(library, batch_size))
    assert ours.get_signature_list() == theirs.get_signature_list()
    shapes = [each.get_input_details()[0]["shape_signature"].tolist() for each in (ours, theirs)]
    assert shapes[0] == shapes[1]
    samples = random_samples(2, small=(2, 4), large=(2, 4))
    assert_close(by_name(ours, samples), by_name(theirs, samples))


@pytest.mark.parametrize("library", [keras, tf_keras])
def test_subclassed_keras_model(library):
    class Net(library.Model):
        def __init__(self):
            super().__init__()
            self.dense = library.layers.Dense(3)

        def call(self, x):
            return self.dense(x)

    model, x = Net(), matrix(1, 4)
    expected = {"0": model(x).numpy()}
    assert_close([by_position(converted(flatlite, "from_keras_model", model), x)], [expected])


def unlike_samples(**shapes):
    samples = random_samples(50, **shapes)
    return [{"small": each["small"], "large": 100 * each["large"]} for each in samples]


def calibrated_on(lists):
    return dict(OPTIMIZED, representative_dataset=lambda: lists)


@pytest.mark.parametrize("library", [keras, tf_keras])
def test_lists_follow_a_keras_models_declared_order(library):
    model, samples = two_headed(library), unlike_samples(small=(1, 4), large=(1, 4))
    lists = [[each["small"], each["large"]] for each in samples]
    ours = converted(flatlite, "from_keras_model", model, **calibrated_on(lists))
    expected = by_name(converted(tf.lite, "from_keras_model", model), samples)
    assert lowest_sqnr(by_name(ours, samples), expected) > 30


@pytest.mark.parametrize("order", [("small", "large"), ("large", "small")])
@pytest.mark.parametrize("large", [tf.TensorSpec([None, 5]), tf.TensorSpec([None, 4], tf.int32)])
def test_lists_are_matched_by_shape_or_type(order, large, tmp_path):
    def function(small, large):
        return {"a": small @ matrix(4, 3), "b": tf.cast(large, tf.float32)[:, :4] @ matrix(4, 3)}

    folder = str(export_function(tmp_path, function, small=tf.TensorSpec([None, 4]), large=large))
    samples = unlike_samples(small=(1, 4), large=(1, large.shape[1]))
    for each in samples:
        each["large"] = each["large"].astype(large.dtype.as_numpy_dtype)
    lists = [[each[name] for name in order] for each in samples]
    ours = converted(flatlite, "from_saved_model", folder, **calibrated_on(lists))
    expected = by_name(converted(tf.lite, "from_saved_model", folder), samples)
    assert lowest_sqnr(by_name(ours, samples), expected) > 30


def test_list_that_fits_two_orders_is_refused(tmp_path):
    folder = export_function(
        tmp_path / "model", lambda small, large: small - large, small=ROW, large=ROW
    )
    lists = [list(each.values()) for each in unlike_samples(small=(1, 4), large=(1, 4))]
    with pytest.raises(flatlite.UsageError, match="Yield a dict"):
        converted(flatlite, "from_saved_model", folder, **calibrated_on(lists))
    with pytest.raises(flatlite.UsageError, match="Yield a dict"):
        flatlite.convert(folder, tmp_path / "m.tflite", quantize="int8", calibration=lists)


def test_batches_of_any_size_calibrate_a_model_of_batch_one(tmp_path):
    folder = str(export_function(tmp_path, lambda x: x @ matrix(4, 3), x=ROW))
    rows = matrix(32, 4)
    rows[-1, 0] = 5
    settings = dict(calibrated_on([[rows[:16]], [rows[16:]]]), **INT8_PORTS)
    theirs = converted(tf.lite, "from_saved_model", folder, **settings).get_input_details()[0]
    settings.update(calibrated_on([[rows[:1]], {"x": rows[1:20]}, [tf.constant(rows[20:])]]))
    ours = converted(flatlite, "from_saved_model", folder, **settings).get_input_details()[0]
    assert ours["shape_signature"].tolist() == [1, 4]
    assert ours["quantization"] == pytest.approx(theirs["quantization"], rel=1e-5)


def trained_with_rounding(x):
    """Its two middle layers were left in float."""
    rounded = tf.quantization.fake_quant_with_min_max_args

    def quantized_layer(x, rows):
        weights = rounded(matrix(rows, 64), -1, 1, narrow_range=True)
        return rounded(rounded(x, -4, 5) @ weights, -4, 5)

    hidden = tf.tanh(quantized_layer(x, 32) @ matrix(64, 48)) @ matrix(48, 40)
    return {"y": quantized_layer(tf.sin(hidden), 40)}


@pytest.mark.parametrize("settings", [{}, INT8_PORTS], ids=["float ports", "int8 ports"])
def test_quantization_aware_model_needs_no_samples(settings, tmp_path):
    folder = str(export_function(tmp_path, trained_with_rounding, x=tf.TensorSpec([1, 32])))
    ours, theirs = both("from_saved_model", folder, **OPTIMIZED, **settings)
    assert weights_of(ours) == weights_of(theirs)
    assert [dtype for _, dtype, _ in weights_of(ours)] == [np.int8, np.float32, np.float32, np.int8]
    for ports in (Interpreter.get_input_details, Interpreter.get_output_details):
        assert ports(ours)[0]["dtype"] == ports(theirs)[0]["dtype"]
        assert ports(ours)[0]["quantization"] == pytest.approx(ports(theirs)[0]["quantization"])
    x = (matrix(1, 32) * (30 if settings else 1)).astype(ours.get_input_details()[0]["dtype"])
    level = 1 if settings else 9 / 255
    difference = by_position(ours, x)["0"].astype(float) - by_position(theirs, x)["0"]
    assert np.abs(difference).max() < 1.5 * level


def test_float_layers_are_refused_where_only_integers_are_allowed(tmp_path):
    folder = str(export_function(tmp_path, trained_with_rounding, x=tf.TensorSpec([1, 32])))
    settings = dict(OPTIMIZED, supported_ops=[tf.lite.OpsSet.TFLITE_BUILTINS_INT8])
    with pytest.raises(ValueError, match="representative_dataset"):
        converted(tf.lite, "from_saved_model", folder, **settings)
    with pytest.raises(flatlite.UnsupportedError, match="would compute in float"):
        converted(flatlite, "from_saved_model", folder, **settings)


def test_float_layers_stay_so_beside_rounded_weights(tmp_path):
    def function(x):
        weights = tf.quantization.fake_quant_with_min_max_args(matrix(32, 64), -1, 1)
        return tf.tanh(x @ weights) @ matrix(64, 48)

    folder = str(export_function(tmp_path, function, x=tf.TensorSpec([1, 32])))
    ours, theirs = both("from_saved_model", folder, **OPTIMIZED)
    assert weights_of(ours)[-1] == weights_of(theirs)[-1] == ("FULLY_CONNECTED", np.float32, 0)
