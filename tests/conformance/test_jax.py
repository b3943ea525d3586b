"""Modules from JAX give JAX's results, in files as lean as those from Keras."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import jax_cases
import numpy as np
import pytest
import tensorflow as tf
from harness import assert_close, lowest_sqnr, random_samples, run_litert, shape_flags
from jax.experimental import jax2tf


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jax") / "model"
    return folder, jax_cases.export(folder, seed=2)


@pytest.mark.parametrize("pinned", [False, True], ids=["declared", "pinned"])
@pytest.mark.parametrize("name", jax_cases.CASES)
def test_matches_jax(flatlite, sweep, name, pinned):
    folder, calls = sweep
    inputs, outputs = calls[name]
    file = flatlite.convert(folder, "--signature", name, *(shape_flags(inputs) if pinned else []))
    assert_close(run_litert(file, [inputs], name), [outputs], 3e-5)
    assert_close(flatlite.run(file, [inputs]), [outputs], 3e-5)


def save(folder, function, spec, free=None, held=(), **options):
    """As users do, with jax2tf. `function` takes the values of `held` and then the input."""
    variables = tf.nest.map_structure(tf.Variable, held)
    converted = jax2tf.convert(
        function, polymorphic_shapes=[None, free], with_gradient=False, **options
    )
    module = tf.Module()
    module.held = tf.nest.flatten(variables)
    serve = tf.function(lambda x: {"y": converted(variables, x)}, autograph=False)
    tf.saved_model.save(module, str(folder), serve.get_concrete_function(spec))
    return folder


def operators_of(flatlite, file):
    rows = flatlite.call("inspect", file)["result"]["file"]["operators"]
    return {row["name"]: row["count"] for row in rows}


class Classifier(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.relu(nn.BatchNorm(use_running_average=True)(nn.Conv(8, (3, 3), 2)(x)))
        x = nn.hard_swish(nn.Conv(8, (3, 3), feature_group_count=8)(x))
        x = nn.avg_pool(nn.max_pool(x, (2, 2), padding="SAME"), (3, 3), (2, 2), "SAME", False)
        x = jax.image.resize(x, (x.shape[0], 8, 8, 8), "bilinear")
        x = nn.gelu(nn.Dense(16)(x.mean((1, 2))), approximate=False)
        return nn.softmax(nn.Dense(5)(nn.LayerNorm()(x)))


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    rng = np.random.default_rng(0)
    fresh = Classifier().init(jax.random.key(0), np.zeros((1, 16, 16, 3), "float32"))
    held = jax.tree.map(lambda w: np.asarray(w + rng.uniform(0, 0.1, w.shape), "float32"), fresh)
    spec = tf.TensorSpec([None, 16, 16, 3])
    folder = save(
        tmp_path_factory.mktemp("flax") / "model", Classifier().apply, spec, "b, ...", held
    )
    samples = random_samples(32, x=(2, 16, 16, 3))
    return folder, samples, [{"y": np.asarray(Classifier().apply(held, s["x"]))} for s in samples]


def test_layers_are_recognised(flatlite, classifier):
    folder, samples, expected = classifier
    file = flatlite.convert(folder)
    assert_close(run_litert(file, samples), expected)
    layers = "CONV_2D DEPTHWISE_CONV_2D MAX_POOL_2D AVERAGE_POOL_2D RESIZE_BILINEAR"
    activations = "HARD_SWISH GELU SOFTMAX"
    norm = "SQUARED_DIFFERENCE ADD RSQRT SUB MUL"
    once = dict.fromkeys(f"{layers} {activations} {norm}".split(), 1)
    assert operators_of(flatlite, file) == once | {"FULLY_CONNECTED": 2, "MEAN": 3}
    assert b"Classifier/Dense_0" in file.read_bytes()


@pytest.mark.parametrize("target", ["litert", "gpu", "micro"])
@pytest.mark.parametrize("mode", ["float16", "int8"])
def test_modes_and_targets(flatlite, classifier, mode, target):
    if (mode, target) == ("float16", "micro"):
        mode = "none"
    folder, samples, expected = classifier
    calibration = samples if mode == "int8" else None
    file = flatlite.convert(
        folder, "--quantize", mode, "--target", target, "--batch-size", 2, calibration=calibration
    )
    assert lowest_sqnr(run_litert(file, samples), expected) > 20


def test_platforms_and_calls_back(flatlite, tmp_path):
    def function(_, x):
        x = jax.lax.platform_dependent(x, cpu=jnp.tanh, default=jnp.sin)
        return jax2tf.call_tf(tf.math.cumsum, call_tf_graph=True, output_shape_dtype=x)(x)

    folder = save(
        tmp_path / "model",
        function,
        tf.TensorSpec([5]),
        native_serialization_platforms=("tpu", "cpu"),
    )
    [sample] = random_samples(1, x=5)
    assert_close(
        run_litert(flatlite.convert(folder), [sample]), [{"y": np.cumsum(np.tanh(sample["x"]))}]
    )


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (jnp.linalg.inv, "lapack_sgetrf"),
        (lambda x: jax.lax.clz(x.astype("int32")), "count_leading_zeros"),
        (lambda x: jax.lax.reduce(x, 0.0, lambda a, b: a * a + b, [0]), "its function must be"),
        (lambda x: x.astype(jnp.float8_e5m2).astype("float32"), "float8"),
    ],
)
def test_refusals_name_the_operation(flatlite, tmp_path, function, words):
    folder = save(tmp_path / "model", lambda _, x: function(x), tf.TensorSpec([3, 3]))
    assert words in str(flatlite.call("convert", folder, "-o", tmp_path / "x.tflite", exit_code=3))


def test_shapes_that_the_module_excludes_are_an_error(flatlite, tmp_path):
    folder = save(tmp_path / "model", lambda _, x: x.reshape(-1, 2), tf.TensorSpec([None]), "2*n")
    error = flatlite.call(
        "convert", folder, "-o", tmp_path / "x.tflite", "--input-shape", "x=5", exit_code=1
    )
    assert "does not take these shapes" in str(error)
