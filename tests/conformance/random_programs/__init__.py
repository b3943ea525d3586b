"""Seeded random TensorFlow programs, with unknown sizes, computed bounds and narrow types.

Branches and loops have their own, in model_cases/random_flow.py.
"""

from dataclasses import dataclass

import tensorflow as tf

from .exact import Exact
from .layers import Layers

v1 = tf.compat.v1
USUAL_SIZE = 3
SIZES = (*[USUAL_SIZE] * 6, 1, 2, 5)


@dataclass
class Call:
    inputs: dict
    outputs: dict
    is_usual: bool  # The usual calls have equal shapes.
    meets_empty_tensor: bool


@dataclass
class Program:
    """Its model has one signature. The calls are those that TensorFlow does not refuse."""

    seed: int
    is_exact: bool
    story: str
    calls: list


def as_defined():
    """Without TensorFlow's own rewrites, which turn a division into a product."""
    config = v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    return config


def export(folder, seed):
    """Even seeds give layers, and odd ones exact arithmetic."""
    with tf.Graph().as_default(), v1.Session(config=as_defined()) as session:
        grower = (Layers, Exact)[seed % 2](seed)
        outputs = grower.grow()
        calls = []
        for size in SIZES:
            inputs = grower.sample(size)
            feeds = {grower.inputs[name]: array for name, array in inputs.items()}
            try:
                results, between = session.run([outputs, grower.values], feeds)
            except tf.errors.OpError:
                continue
            is_empty = any(value.size == 0 for value in between)
            calls.append(Call(inputs, results, size == USUAL_SIZE, is_empty))
        signature = v1.saved_model.predict_signature_def(grower.inputs, outputs)
        builder = v1.saved_model.Builder(str(folder))
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature})
        builder.save()
    return Program(seed, seed % 2 == 1, "\n".join(grower.story), calls)
