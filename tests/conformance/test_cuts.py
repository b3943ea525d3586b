"""A model that is cut inside computes the rest as TensorFlow does."""

import numpy as np
import pytest
import tensorflow as tf
from harness import assert_close, export_function, random_samples, run_litert

WEIGHTS = np.arange(12, dtype="float32").reshape(4, 3) / 10


def serve(text):
    numbers = tf.strings.to_number(text, name="parse")
    best = tf.math.top_k(tf.tanh(numbers @ WEIGHTS, name="scores"), 2, name="best")
    return {"label": tf.strings.as_string(best.values)}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuts") / "model"
    return export_function(folder, serve, text=tf.TensorSpec((None, 4), tf.string))


def test_text_is_cut_off_at_both_ends(flatlite, model):
    cuts = ["--cut-input", "x=parse", "--cut-output", "y=scores", "--cut-output", "i=best:1"]
    samples = [random_samples(1, x=(batch, 4))[0] for batch in (1, 3)]
    scores = [tf.tanh(sample["x"] @ WEIGHTS) for sample in samples]
    expected = [{"y": y.numpy(), "i": tf.math.top_k(y, 2).indices.numpy()} for y in scores]
    assert_close(run_litert(flatlite.convert(model, *cuts, "--verify"), samples), expected)


def test_a_cut_input_can_be_pinned(flatlite, model):
    cuts = ["--cut-input", "x=parse", "--cut-output", "y=scores"]
    file = flatlite.convert(model, *cuts, "--input-shape", "x=5,4")
    (signature,) = flatlite.call("inspect", file)["result"]["file"]["signatures"]
    assert [port["shape"] for port in signature["outputs"]] == [[5, 3]]
