"""Int4 files and tied tables are right in every kernel that may run them."""

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert import interpreter as litert
from devices import open_device
from harness import export_function, lowest_sqnr, run_litert, run_tensorflow

VOCABULARY, WIDTH = 300, 64


def variable(rng, *shape, scale=1.0):
    return tf.Variable((scale * rng.standard_t(6, shape)).astype(np.float32))


@pytest.fixture(scope="module", params=["as it is", "transposed"])
def decoder(request, tmp_path_factory):
    """A table that embeds tokens and scores them, behind a norm's scale. One layer is tiny."""
    rng = np.random.default_rng(0)
    table, gain = (
        variable(rng, VOCABULARY, WIDTH),
        tf.Variable(rng.uniform(1, 2, WIDTH).astype("f")),
    )
    up, down = variable(rng, WIDTH, 96, scale=3e-4), variable(rng, 96, WIDTH, scale=100)

    def serve(ids):
        x = tf.gather(table, ids)
        x = (x + tf.nn.relu(x @ up) @ down) * gain
        if request.param == "transposed":
            return {"scores": x @ tf.transpose(table)}
        return {"scores": tf.matmul(x, table, transpose_b=True)}

    folder = tmp_path_factory.mktemp("decoder")
    return export_function(folder, serve, ids=tf.TensorSpec((1, 7), tf.int32))


def token_samples(count, seed):
    rng = np.random.default_rng(seed)
    return [{"ids": rng.integers(0, VOCABULARY, (1, 7), np.int32)} for _ in range(count)]


@pytest.mark.parametrize("blocks", [(), ("--block-size", "32")], ids=["rows", "blocks"])
def test_every_kernel_gives_what_ours_does(flatlite, decoder, blocks, tmp_path):
    flags = ("--quantize", "int4", "--int4-weights", "*", "--min-sqnr", "10", *blocks)
    file = flatlite.convert(decoder, *flags, calibration=token_samples(40, 0))
    samples = token_samples(3, 1)
    ours = flatlite.run(file, samples)
    assert lowest_sqnr(ours, run_tensorflow(decoder, samples)) > 12

    plain = litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreters = [litert.Interpreter(str(file), experimental_op_resolver_type=plain)]
    if not blocks:  # TensorFlow's own is 2.19, the oldest that the file names.
        plain = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        interpreters.append(tf.lite.Interpreter(str(file), experimental_op_resolver_type=plain))
        interpreters.append(tf.lite.Interpreter(str(file)))
    results = [[each.get_signature_runner()(**s) for s in samples] for each in interpreters]
    with open_device("gpu", tmp_path) as run:
        results.append(
            [run(file, "serving_default", *pair)[0] for pair in zip(samples, ours, strict=True)]
        )
    for theirs in (run_litert(file, samples), *results):
        assert lowest_sqnr(theirs, ours) > 30


@pytest.mark.parametrize(
    ("mode", "table_bytes", "least_sqnr"),
    [
        ("none", 4, 100),
        ("float16", 2, 55),
        ("weights", 1, 33),
        ("dynamic", 1, 30),
        ("int8", 1, 22),
        ("int16x8", 1, 33),
    ],
)
def test_tied_table_is_stored_once(flatlite, decoder, mode, table_bytes, least_sqnr):
    calibration = None if mode == "none" else token_samples(200, 0)
    file = flatlite.convert(decoder, "--quantize", mode, calibration=calibration)
    weights = (VOCABULARY + 2 * 96) * WIDTH
    stored = flatlite.call("inspect", file)["result"]["file"]["constant_bytes"]
    assert stored < table_bytes * (weights + VOCABULARY * WIDTH // 2)
    samples = token_samples(8, 1)
    assert lowest_sqnr(run_litert(file, samples), run_tensorflow(decoder, samples)) > least_sqnr
