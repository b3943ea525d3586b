"""Bare modules convert by a trace of their call, and frozen graphs by their loose ends."""

import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from harness import assert_close, random_samples, run_litert

v1 = tf.compat.v1
WEIGHTS = np.arange(12, dtype="float32").reshape(4, 3) / 10
[SAMPLE] = random_samples(1, x=(2, 4))


class Net(tf.Module):
    def __init__(self):
        self.w = tf.Variable(WEIGHTS)
        self.shift = tf.constant([1.0, 2, 3])
        self.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([7], [2.0]), 0.0)

    @tf.function
    def __call__(self, x, training=False):
        if x.dtype == tf.string:
            x = tf.strings.to_number(x)
        y = (tf.nn.dropout(x, 0.5) if training else x) @ self.w
        return {"sum": y + self.shift, "double": y * self.table.lookup(tf.constant(7))}


def save_net(folder, *calls):
    net = Net()
    for arguments in calls:
        net.__call__.get_concrete_function(*arguments)
    tf.saved_model.save(net, str(folder), signatures={})
    return folder


def refusal(flatlite, model, *flags, exit_code=2):
    return str(
        flatlite.call("convert", model, "-o", flatlite.path(".tflite"), *flags, exit_code=exit_code)
    )


EXPECTED = [
    {"sum": SAMPLE["x"] @ WEIGHTS + np.float32([1, 2, 3]), "double": SAMPLE["x"] @ WEIGHTS * 2}
]


def test_the_one_trace_for_inference_that_converts(flatlite, tmp_path):
    rows, text = tf.TensorSpec([None, 4]), tf.TensorSpec([None, 4], tf.string)
    folder = save_net(tmp_path / "model", (rows, True), (text, False), (rows, False))
    assert_close(run_litert(flatlite.convert(folder), [SAMPLE]), EXPECTED)


def test_several_traces_are_listed_and_chosen(flatlite, tmp_path):
    folder = save_net(tmp_path / "model", (tf.TensorSpec([1, 4]),), (tf.TensorSpec([2, 4]),))
    assert "__call__/1   (x=float[2,4], training=False)" in refusal(flatlite, folder)
    assert_close(
        run_litert(flatlite.convert(folder, "--signature", "__call__/1"), [SAMPLE]), EXPECTED
    )


def test_a_trace_for_training_is_never_taken_unasked(flatlite, tmp_path):
    folder = save_net(tmp_path / "model", (tf.TensorSpec([2, 4]), True))
    assert "training=True" in refusal(flatlite, folder)


def test_a_keras_model_saved_as_a_module(flatlite, tmp_path):
    layers = tf_keras.layers
    model = tf_keras.Sequential([layers.Input(4, name="x"), layers.Dense(3), layers.Dropout(0.5)])
    tf.saved_model.save(model, str(tmp_path / "model"), signatures={})
    file = flatlite.convert(tmp_path / "model")
    [signature] = flatlite.call("inspect", file)["result"]["file"]["signatures"]
    [name] = [port["name"] for port in signature["inputs"]]
    assert_close(
        run_litert(file, [{name: SAMPLE["x"]}]), [{"output_0": model(SAMPLE["x"]).numpy()}]
    )


def freeze(folder, name, more=None):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [None, 4], "x")
        hidden = tf.nn.relu(x @ WEIGHTS, "hidden")
        tf.argmax(tf.identity(hidden + 1, "scores"), 1, name="best")
        if more:
            more(hidden)
    return tf.io.write_graph(graph, str(folder), name, as_text=name.endswith(".pbtxt"))


HIDDEN = np.maximum(SAMPLE["x"] @ WEIGHTS, 0)


@pytest.mark.parametrize("name", ["graph.pb", "graph.pbtxt"])
def test_a_frozen_graph_needs_no_flags(flatlite, tmp_path, name):
    file = flatlite.convert(freeze(tmp_path, name))
    assert_close(run_litert(file, [SAMPLE]), [{"best": HIDDEN.argmax(1)}])


def test_a_frozen_graph_by_tflite_converts_flags(flatlite, tmp_path):
    file, graph = tmp_path / "x.tflite", freeze(tmp_path, "graph.pb")
    flatlite.call(
        "convert",
        f"--graph_def_file={graph}",
        f"--output_file={file}",
        "--input_arrays=hidden",
        "--input_shapes=2,3",
        "--output_arrays=scores",
    )
    assert_close(run_litert(file, [{"hidden": HIDDEN}]), [{"scores": HIDDEN + 1}])


def test_outputs_that_are_not_plain_are_asked_for(flatlite, tmp_path):
    graph = freeze(tmp_path, "graph.pb", lambda hidden: tf.math.top_k(hidden, name="top"))
    assert "--cut-output" in refusal(flatlite, graph)
    assert_close(
        run_litert(flatlite.convert(graph, "--cut-output", "y=hidden"), [SAMPLE]), [{"y": HIDDEN}]
    )


def test_a_graph_that_is_not_frozen_is_refused(flatlite, tmp_path):
    graph = freeze(tmp_path, "graph.pb", lambda hidden: hidden * v1.Variable(2.0))
    assert "not frozen" in refusal(flatlite, graph, exit_code=3)
