"""A sweep of TensorFlow's operations gives the same results in LiteRT and in our runtime."""

import numpy as np
import operation_cases
import pytest
import tensorflow as tf
from harness import assert_close, export_function, run_litert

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
    flags = ["--signature", name]
    for key, array in inputs.items():
        if pinned and array.ndim > 0:
            flags += ["--input-shape", f"{key}={','.join(map(str, array.shape))}"]
    file = flatlite.convert(folder, *flags)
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
