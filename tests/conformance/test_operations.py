"""A sweep of TensorFlow's operations gives the same results in LiteRT and in our runtime."""

import numpy as np
import operation_cases
import pytest
import tensorflow as tf
from harness import assert_close, export_function, run_litert, shape_flags

TOLERANCE = 3e-5


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("operations") / "model"
    return folder, operation_cases.export(folder, seed=2)


@pytest.mark.parametrize("pinned", [False, True], ids=["declared", "pinned"])
@pytest.mark.parametrize("name", operation_cases.CASES)
def test_matches_tensorflow(flatlite, sweep, name, pinned):
    folder, calls = sweep
    inputs, outputs = calls[name]
    file = flatlite.convert(folder, "--signature", name, *(shape_flags(inputs) if pinned else []))
    assert_close(run_litert(file, [inputs], name), [outputs], TOLERANCE)
    if name in operation_cases.edges.CASES:  # Its XNNPACK has quirks of its own.
        older = tf.lite.Interpreter(str(file)).get_signature_runner(name)
        assert_close([older(**inputs)], [outputs], TOLERANCE)
    assert_close(flatlite.run(file, [inputs]), [outputs], TOLERANCE)


def test_reductions_of_an_empty_input(flatlite, tmp_path):
    def serve(x):
        kinds = (tf.reduce_max, tf.reduce_min, tf.reduce_mean, tf.reduce_sum)
        return {"y": operation_cases.edges.finite(tf.stack([kind(x, 0) for kind in kinds]))}

    file = flatlite.convert(export_function(tmp_path / "model", serve, x=tf.TensorSpec([None, 1])))
    older = tf.lite.Interpreter(str(file)).get_signature_runner()
    nothing = {"x": np.zeros((0, 1), "float32")}
    for result in (older(**nothing), *run_litert(file, [nothing])):
        assert result["y"].tolist() == [[-99], [99], [55], [0]]


def test_value_in_a_shared_buffer_is_not_overwritten(flatlite, tmp_path):
    def serve(x, factors):
        shared = tf.abs(x) + x
        scaled = tf.reshape(shared, [3, 2]) * factors
        return {"y": tf.concat([tf.reshape(tf.abs(scaled), [-1]), shared], 0)}

    specs = dict(x=tf.TensorSpec([6], tf.int32), factors=tf.TensorSpec([3, 2], tf.int32))
    file = flatlite.convert(export_function(tmp_path / "model", serve, **specs))
    sample = dict(x=np.arange(6, dtype="int32"), factors=np.full((3, 2), 5, "int32"))
    [result] = run_litert(file, [sample])
    assert result["y"].tolist() == [0, 10, 20, 30, 40, 50, 0, 2, 4, 6, 8, 10]
