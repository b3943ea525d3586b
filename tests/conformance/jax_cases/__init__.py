"""A sweep of StableHLO's operations as JAX writes them, in the form of operation_cases.

The expected results are JAX's own. A negative size is a symbol, the same for equal magnitudes.
"""

import itertools

import jax
import operation_cases
import tensorflow as tf
from jax.interpreters import mlir
from jaxlib.mlir.dialects import stablehlo
from tensorflow.compiler.tf2xla.python import xla

from . import arithmetic, by_hand, control, indexing, layers

# Or a module would hold the paths of the files that traced it.
jax.config.update("jax_traceback_in_locations_limit", 0)
# The newest that the pinned TensorFlow loads.
jax.config.update("jax_export_calling_convention_version", 9)

# One for each version of MLIR's bytecode, and today's.
VERSIONS = ["0.9.0", "0.10.0", "0.12.0", "0.14.0", "1.0.0", stablehlo.get_current_version()]


class Module:
    """Called with TensorFlow's tensors, it adds the node that holds the function's module."""

    def __init__(self, function, inputs, version=None):
        self.function, self.inputs, self.version = function, inputs, version

    def __call__(self, *tensors):
        scope = jax.export.SymbolicScope()
        specs = []
        for x in self.inputs:
            sizes = ",".join(f"n{-size}" if size < 0 else str(size) for size in x.shape)
            specs.append(
                jax.ShapeDtypeStruct(jax.export.symbolic_shape(sizes, scope=scope), x.dtype)
            )
        exported = jax.export.export(jax.jit(self.function))(*specs)
        module = exported.mlir_module_serialized
        if self.version:
            with mlir.make_ir_context() as context:
                read = stablehlo.deserialize_portable_artifact(context, module)
                module = stablehlo.serialize_portable_artifact(read, self.version)
        results = exported.out_avals
        return xla.call_module(
            [tensors[index] for index in exported.module_kept_var_idx],
            version=9,
            module=module,
            platforms=["CPU"],
            Tout=[tf.as_dtype(y.dtype) for y in results],
            Sout=[[size if isinstance(size, int) else None for size in y.shape] for y in results],
        )


FUNCTIONS = {**arithmetic.CASES, **layers.CASES, **indexing.CASES, **control.CASES}
CASES = {name: (Module(f, inputs), *inputs) for name, (f, *inputs) in FUNCTIONS.items()}
for name, version in itertools.product(["scan", "pooling"], VERSIONS):
    function, *inputs = FUNCTIONS[name]
    CASES[f"{name}_in_{version.replace('.', '_')}"] = (Module(function, inputs, version), *inputs)
CASES |= by_hand.CASES


def export(folder, seed):
    def in_jax(name, module, arrays):
        return jax.jit(module.function)(*arrays)

    return operation_cases.export(folder, seed, CASES, in_jax)
