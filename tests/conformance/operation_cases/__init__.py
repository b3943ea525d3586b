"""A sweep of TensorFlow's operations, exported as one SavedModel with a signature for each case.

The signature "recorded/NAME" takes nothing, and returns one call of NAME: its inputs x0, x1, ...
and the outputs y0, y1, ... that TensorFlow gave.
"""

import numpy as np
import tensorflow as tf

from . import algebra, edges, elementwise, gradients, layers, signals, tensors, variants, xla_nodes
from .common import v1

CASES = {
    **elementwise.CASES,
    **layers.CASES,
    **tensors.CASES,
    **signals.CASES,
    **edges.CASES,
    **variants.CASES,
    **gradients.CASES,
    **algebra.CASES,
    **xla_nodes.CASES,
}


def _numbered(prefix, values):
    return {f"{prefix}{index}": value for index, value in enumerate(tf.nest.flatten(values))}


def in_tensorflow(name, function, arrays):
    if name in xla_nodes.CASES:
        function = tf.function(function, jit_compile=True, autograph=False)
    return function(*map(tf.constant, arrays))


def _record(name, case, seed, run):
    function, *inputs = case
    rng = np.random.default_rng(seed)
    arrays = [spec.draw(rng) for spec in inputs]
    outputs = tf.nest.flatten(run(name, function, arrays))
    return _numbered("x", arrays), _numbered("y", [np.asarray(y) for y in outputs])


def _signature(inputs, outputs):
    describe = v1.saved_model.build_tensor_info
    return v1.saved_model.build_signature_def(
        {key: describe(x) for key, x in inputs.items()},
        {key: describe(y) for key, y in outputs.items()},
    )


def export(folder, seed, cases=CASES, run=in_tensorflow):
    """Returns {case: (inputs, outputs)}."""
    calls = {name: _record(name, case, seed, run) for name, case in cases.items()}
    signatures = {}
    # One plain graph takes far less time to build than a function for each case.
    with tf.Graph().as_default(), v1.Session() as session:
        for name, (function, *specs) in cases.items():
            inputs, outputs = calls[name]
            with tf.name_scope(name):
                fed = [v1.placeholder(spec.dtype, spec.declared_shape()) for spec in specs]
                signatures[name] = _signature(_numbered("x", fed), _numbered("y", function(*fed)))
                recorded = {key: tf.constant(value) for key, value in (inputs | outputs).items()}
                signatures[f"recorded/{name}"] = _signature({}, recorded)
        builder = v1.saved_model.Builder(str(folder))
        builder.add_meta_graph_and_variables(
            session, ["serve"], signatures, strip_default_attrs=True
        )
        builder.save()
    return calls
