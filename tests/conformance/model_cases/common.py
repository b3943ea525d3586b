"""Short ways to write a SavedModel, and to record what TensorFlow computes for one."""

from contextlib import contextmanager

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
WORDS = [b"red", b"green", b"blue", b"gr\xc3\xbcn", b"other"]
# For each round of calls, an unknown batch size and any other unknown size.
UNKNOWN_SIZES = [(1, 4), (1, 4), (3, 6), (2, 1)]


def numbers(*shape):
    return np.random.uniform(-0.6, 0.6, shape).astype(np.float32)


def spec(*shape, dtype=tf.float32):
    return tf.TensorSpec(shape, dtype)


def save(path, function, *specs, tracked=(), **options):
    """Saves a function as the one signature, with its inputs named after its parameters."""
    save_signatures(path, tracked, specs, {"serving_default": function}, **options)


def save_signatures(path, tracked, specs, functions, **options):
    module = tf.Module()
    module.tracked = tracked
    signatures = {
        name: tf.function(function, input_signature=specs, autograph=False)
        for name, function in functions.items()
    }
    tf.saved_model.save(module, str(path), signatures, tf.saved_model.SaveOptions(**options))


@contextmanager
def version1_graph():
    """A graph whose control flow is Switch and Merge nodes."""
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default():
            yield
    finally:
        v1.enable_control_flow_v2()


def save_version1(path, function, *specs, **builder_options):
    """As save. The function makes its own variables and tables."""
    with version1_graph(), v1.Session() as session:
        inputs = {f"input_{i}": v1.placeholder(s.dtype, s.shape) for i, s in enumerate(specs)}
        results = tf.nest.flatten(function(*inputs.values()))
        outputs = {f"output_{i}": result for i, result in enumerate(results)}
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(path))
        builder.add_meta_graph_and_variables(
            session,
            ["serve"],
            {"serving_default": v1.saved_model.predict_signature_def(inputs, outputs)},
            assets_collection=v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS),
            main_op=tf.group(v1.local_variables_initializer(), v1.tables_initializer()),
            **{key: make() for key, make in builder_options.items()},
        )
        builder.save()


def _draw(info, sizes, rng):
    declared = [dim.size for dim in info.tensor_shape.dim]
    shape = [size if size >= 0 else sizes[min(axis, 1)] for axis, size in enumerate(declared)]
    dtype = tf.as_dtype(info.dtype)
    if dtype == tf.string:
        return np.array(rng.choice(WORDS, shape).tolist())
    if dtype.is_floating:
        return np.asarray(rng.uniform(-1, 1, shape), dtype.as_numpy_dtype)
    return np.asarray(rng.integers(0, 2 if dtype.is_bool else 4, shape), dtype.as_numpy_dtype)


def record_calls(path):
    """(signature, inputs, outputs) of calls on one loaded model, so that state carries on."""
    rng = np.random.default_rng(1)
    config = v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    calls = []
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        signatures = v1.saved_model.load(session, ["serve"], str(path)).signature_def
        for sizes in UNKNOWN_SIZES:
            for name in sorted(set(signatures) - {"serve", "__saved_model_init_op"}):
                ports = signatures[name].inputs
                inputs = {key: _draw(ports[key], sizes, rng) for key in sorted(ports)}
                outputs = session.run(
                    {key: info.name for key, info in signatures[name].outputs.items()},
                    {ports[key].name: value for key, value in inputs.items()},
                )
                calls.append((name, inputs, {k: np.array(v) for k, v in outputs.items()}))
    return calls
