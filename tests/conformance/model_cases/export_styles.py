"""Ways of writing a SavedModel that the models in testdata/ do not show."""

import keras
import tensorflow as tf
import tf_keras
from google.protobuf import text_format
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from .common import numbers, save, save_version1, spec, v1
from .control_flow import loop_in_branch, maps_and_folds


def edit(path, change):
    file = path / "saved_model.pb"
    model = saved_model_pb2.SavedModel.FromString(file.read_bytes())
    change(model.meta_graphs[0])
    file.write_bytes(model.SerializeToString())
    return model


def one_function_many_variables(path):
    kernels = [tf.Variable(numbers(3, 3), name="same") for _ in range(3)]
    step = tf.function(lambda x, w: tf.nn.leaky_relu(x @ w), jit_compile=True)

    def serve(x):
        for kernel in kernels:
            x = step(x, kernel)
        return tf.math.top_k(x, 2)

    save(path, serve, spec(None, 3), tracked=kernels, function_aliases={"step": step})


def without_definitions_or_objects(path):
    """Defaults then come from flatlite's table, and variables from tracing the restore."""
    one_function_many_variables(path)
    edit(path, lambda meta: meta.meta_info_def.ClearField("stripped_op_list"))
    edit(path, lambda meta: meta.ClearField("object_graph_def"))


def as_text(path):
    one_function_many_variables(path)
    (path / "saved_model.pbtxt").write_text(text_format.MessageToString(edit(path, id)))
    (path / "saved_model.pb").unlink()


def sliced_checkpoint(path):
    w = tf.Variable(numbers(3, 70, 5))
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=900)
    save(path, lambda x: x * w, spec(5), tracked=w, experimental_sharding_callback=policy)


def variables_of_every_type(path):
    kinds = [tf.float16, tf.bfloat16, tf.float64, tf.int8, tf.uint8, tf.int32, tf.int64, tf.bool]
    variables = [tf.Variable(tf.cast([0.0, 1.5, 100.0], kind)) for kind in kinds]
    words = tf.Variable(["red", "", "blue"])
    captured = tf.constant(numbers(3))

    def serve(x):
        scaled = [x * tf.cast(v, tf.float32) + captured for v in variables]
        return [*scaled, tf.gather(words, tf.argmax(x))]

    save(path, serve, spec(3), tracked=[variables, words])


def saved_again(path):
    """As a model that holds a layer from a hub."""
    inner = tf.Module()
    inner.w = tf.Variable(numbers(3, 3))
    inner.call = tf.function(
        lambda x, training: tf.cond(training, lambda: tf.nn.dropout(x, 0.5), lambda: x @ inner.w),
        input_signature=[spec(None, 3), spec(dtype=tf.bool)],
    )
    tf.saved_model.save(inner, str(path.with_name("inner")))
    first, second = (tf.saved_model.load(str(path.with_name("inner"))) for _ in range(2))
    second.w.assign(numbers(3, 3))

    def serve(x):
        return second.call(first.call(x, False), False)

    save(path, serve, spec(None, 3), tracked=[first, second])


def version1_saved_again(path):
    def build(x):
        return x @ v1.Variable(numbers(4, 4), use_resource=True)

    save_version1(path.with_name("inner"), build, spec(None, 4))
    inner = tf.saved_model.load(str(path.with_name("inner")))
    save(path, lambda x: inner.signatures["serving_default"](x), spec(None, 4), tracked=inner)


def renamed_and_partitioned(path):
    def build(x):
        parts = v1.get_variable("parts", [4, 6], partitioner=v1.fixed_size_partitioner(3, axis=1))
        bias = v1.get_variable("bias", [6], use_resource=False)
        v1.add_to_collection("renamed", {"other": bias, "parts": parts})
        return x @ parts + bias

    def saver():
        return v1.train.Saver(v1.get_collection_ref("renamed").pop(), sharded=True)

    save_version1(path, build, spec(None, 4), saver=saver)


def training_switch(path):
    """Dropout and batch statistics behind a placeholder that defaults to inference."""

    def build(x):
        training = v1.placeholder_with_default(False, [])
        norm = tf_keras.layers.BatchNormalization(moving_mean_initializer="random_normal")
        return tf_keras.layers.Dropout(0.5)(norm(x, training=training), training=training)

    save_version1(path, build, spec(None, 2, 2, 3))


def frozen(function):
    """Freezing spells TensorFlow 2's branches and loops with Switch and Merge nodes."""

    def export(path):
        w = tf.Variable(numbers(4, 4))
        traced = tf.function(lambda x: tf.nest.flatten(function(x, w)), autograph=False)
        flat = convert_variables_to_constants_v2(traced.get_concrete_function(spec(None, 4)))

        def build(x):
            names = [output.name for output in flat.outputs]
            return v1.import_graph_def(flat.graph.as_graph_def(), {"x:0": x}, names)

        save_version1(path, build, spec(None, 4))

    return export


def keras3_endpoints(path):
    shared = keras.layers.Dense(3, bias_initializer="random_normal")
    x = keras.Input((3,))
    model = keras.Model(x, shared(keras.layers.Dropout(0.5)(shared(x))))
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("twice", lambda x: model(x), [spec(None, 3)])
    archive.add_endpoint("once", lambda x: shared(x), [spec(None, 3)])
    archive.write_out(str(path), verbose=False)


CASES = {
    export.__name__: export
    for export in (
        one_function_many_variables,
        without_definitions_or_objects,
        as_text,
        sliced_checkpoint,
        variables_of_every_type,
        saved_again,
        version1_saved_again,
        renamed_and_partitioned,
        training_switch,
        keras3_endpoints,
    )
} | {f"frozen_{f.__name__}": frozen(f) for f in (loop_in_branch, maps_and_folds)}
