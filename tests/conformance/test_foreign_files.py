"""What `convert` and `inspect` keep or refuse of whole files that other tools wrote."""

import pytest
import tensorflow as tf
import tf_keras
from foreign_files import (
    BUILTIN,
    assert_fits_micro,
    assert_runs_and_is_copied,
    from_tensorflow,
    in_flatlite,
    in_litert,
    inputs_for,
    interface,
    operators_of,
    refusal_of,
)
from handmade import HandmadeFile, table
from harness import assert_close


def convolutions(x):
    for _ in range(4):
        x = tf_keras.layers.Conv2D(8, 3, padding="same", activation="relu")(x)
    return tf_keras.layers.Dense(10)(tf_keras.layers.Flatten()(x))


def test_a_deep_int8_file_gives_the_levels_of_litert_without_xnnpack(flatlite):
    """XNNPACK scales in float. Where that rounds otherwise, later layers widen the difference."""

    def apply(x):
        spectrum = tf_keras.layers.Lambda(lambda x: tf.abs(tf.signal.rfft(x))[..., None])
        return convolutions(spectrum(x))

    file = from_tensorflow(flatlite, (6, 16), apply, "int8")
    calls = inputs_for(file)
    assert_close(in_flatlite(flatlite, file, calls), in_litert(file, calls, BUILTIN))


def test_a_quantized_file_is_copied_and_fitted_but_not_quantized_again(flatlite, tmp_path):
    file = from_tensorflow(flatlite, (8, 8, 2), convolutions, "int8", batch=None)
    calls = inputs_for(file)
    expected = in_litert(file, calls)
    copy = flatlite.convert(file, "--emit-c", tmp_path / "model", "--verify")
    assert ".AddConv2D();" in (tmp_path / "model.h").read_text()
    assert interface(copy) == interface(file)
    assert_close(in_litert(copy, calls), expected)
    for flags in (("--target", "gpu"), ("--target", "ethos-u"), ("--batch-size", 1)):
        assert_close(in_litert(flatlite.convert(file, *flags), calls), expected)
    assert_fits_micro(flatlite, file)
    flags = ("-o", flatlite.path(".tflite"), "--quantize", "dynamic")
    assert "is quantized already" in refusal_of(flatlite, "convert", file, *flags)


def test_a_quantized_node_that_a_target_gets_wrong_is_refused(flatlite):
    file = HandmadeFile()
    parts = [file.input("int8", (1, 2), 0.5) for _ in range(11)]
    result = file.output("int8", (1, 22), 0.5)
    file.operator("CONCATENATION", parts, [result], table("ConcatenationOptions", axis=1))
    path = file.write(flatlite.path(".tflite"))
    flags = ("-o", flatlite.path(".tflite"), "--target", "micro")
    assert "at most ten operands" in refusal_of(flatlite, "convert", path, *flags)


def test_ports_without_names_or_a_signature_stay_so(flatlite):
    file = HandmadeFile()
    middle = file.tensor("float32", (9,))
    file.operator("SIN", [file.input("float32", (9,))], [middle])
    file.operator("COS", [middle], [file.output("float32", (9,))])
    for tensor in file.graph.tensors:
        tensor.name = None
    assert_runs_and_is_copied(flatlite, file.write(flatlite.path(".tflite")))


def test_the_first_subgraph_stays_the_first(flatlite):
    class Two(tf.Module):
        @tf.function(input_signature=[tf.TensorSpec((2,))])
        def other(self, x):
            return {"y": tf.sin(x)}

        @tf.function(input_signature=[tf.TensorSpec((3,))])
        def default(self, x):
            return {"y": tf.cos(x)}

    two, folder = Two(), str(flatlite.path(""))
    tf.saved_model.save(two, folder, {"other": two.other, "serving_default": two.default})
    converter = tf.lite.TFLiteConverter.from_saved_model(folder, ["other", "serving_default"])
    file = flatlite.path(".tflite")
    file.write_bytes(converter.convert())
    assert interface(file)[0][0][1] == "[2]"
    assert interface(flatlite.convert(file)) == interface(file)


def test_tensor_lists_of_tensorflows_own_operators_are_inspected(flatlite):
    x = tf_keras.Input((None, 3))
    converter = tf.lite.TFLiteConverter.from_keras_model(
        tf_keras.Model(x, tf_keras.layers.GRU(4)(x))
    )
    converter.target_spec.supported_ops = [
        tf.lite.OpsSet.TFLITE_BUILTINS,
        tf.lite.OpsSet.SELECT_TF_OPS,
    ]
    converter._experimental_lower_tensor_list_ops = False
    file = flatlite.path(".tflite")
    file.write_bytes(converter.convert())
    assert {"CUSTOM:FlexTensorListStack", "WHILE", "LOGISTIC"} <= operators_of(flatlite, file)
    assert "VARIANT" in refusal_of(flatlite, "convert", file, "-o", flatlite.path(".tflite"))


@pytest.mark.parametrize("dtype", ["complex128", "int4", "int2", "variant"])
def test_other_element_types_are_inspected_and_never_miswritten(flatlite, dtype):
    file = HandmadeFile()
    middle = file.tensor(dtype, (4,))
    file.operator("CAST", [file.input("float32", (4,))], [middle])
    file.operator("CAST", [middle], [file.output("float32", (4,))])
    path = file.write(flatlite.path(".tflite"))
    assert operators_of(flatlite, path) == {"CAST"}
    assert "cannot run: CAST" in refusal_of(flatlite, "bench", path)
    assert "again exactly" in refusal_of(flatlite, "convert", path, "-o", flatlite.path(".tflite"))
