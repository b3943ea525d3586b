"""Operations that JAX does not write for a CPU, and other exporters do. Each has its formula."""

import jax
import jax.numpy as jnp
import tensorflow as tf
from jaxlib.mlir.dialects import stablehlo
from operation_cases.common import floats
from tensorflow.compiler.tf2xla.python import xla


class Text:
    """A function of one float32 matrix `%x` of the type `!m`, which gives another."""

    def __init__(self, function, body):
        self.function, self.body = function, body

    def __call__(self, x):
        text = f"""!m = tensor<4x4xf32>
            !v = tensor<4xf32>
            !q = tensor<4x4x!quant.uniform<i8:f32, 0.03125:-3>>
            !w = tensor<4x4x!quant.uniform<i8:f32:1, {{1.0, 0.5, 0.25, 2.0}}>>
            func.func public @main(%x: !m) -> !m {{ {self.body} \n return %y : !m }}"""
        module = stablehlo.serialize_portable_artifact_str(text, "1.0.0")
        return xla.call_module([x], version=5, module=module, Tout=[tf.float32], Sout=[(4, 4)])


def case(function, body):
    return Text(function, body), floats(4, 4)


def levels(x):
    return (jnp.clip(jnp.round(x * 32) - 3, -128, 127) + 3) / 32


def definite(x):
    return x @ x + 20 * jnp.eye(4)


DEFINITE = """%square = stablehlo.dot %x, %x : (!m, !m) -> !m
    %eye = stablehlo.constant
        dense<[[20.,0.,0.,0.],[0.,20.,0.,0.],[0.,0.,20.,0.],[0.,0.,0.,20.]]> : !m
    %a = stablehlo.add %square, %eye : !m"""

CASES = {
    "batch_norm": case(
        lambda x: jax.nn.standardize(x, 0, epsilon=0.5) * 4,
        """%two = stablehlo.constant dense<2.> : !v
        %zero = stablehlo.constant dense<0.> : !v
        %t:3 = "stablehlo.batch_norm_training"(%x, %two, %zero)
            {epsilon = 0.5 : f32, feature_index = 1} : (!m, !v, !v) -> (!m, !v, !v)
        %i = "stablehlo.batch_norm_inference"(%x, %two, %zero, %t#1, %t#2)
            {epsilon = 0.5 : f32, feature_index = 1} : (!m, !v, !v, !v, !v) -> !m
        %y = stablehlo.add %t#0, %i : !m""",
    ),
    # Whole factors, since integer kernels round twice and may be a level off.
    "quantized_types": case(
        lambda x: levels(levels(x) * jnp.array([1, -1, 0, 6])),
        """%q = stablehlo.uniform_quantize %x : (!m) -> !q
        %w = stablehlo.constant() {
            value = dense<[[1,0,0,0],[0,-2,0,0],[0,0,0,0],[0,0,0,3]]> : tensor<4x4xi8>} : () -> !w
        %real = stablehlo.uniform_dequantize %w : (!w) -> !m
        %d = stablehlo.uniform_dequantize %q : (!q) -> !m
        %p = stablehlo.dot %d, %real : (!m, !m) -> !m
        %r = stablehlo.uniform_quantize %p : (!m) -> !q
        %y = stablehlo.uniform_dequantize %r : (!q) -> !m""",
    ),
    "narrow_and_wide_constants": case(
        lambda x: x * jnp.array([-8, -1, 0, 7]) + 0.25,
        """%c = stablehlo.constant dense<[-8, -1, 0, 7]> : tensor<4xi4>
        %f = stablehlo.convert %c : (tensor<4xi4>) -> !v
        %b = stablehlo.broadcast %f, sizes = [4] : (!v) -> !m
        %p = stablehlo.multiply %x, %b : !m
        %d = stablehlo.constant dense<0.25> : tensor<4x4xf64>
        %e = stablehlo.convert %d : (tensor<4x4xf64>) -> !m
        %y = stablehlo.add %p, %e : !m""",
    ),
    "triangles": case(
        lambda x: x @ jnp.linalg.inv(jnp.linalg.cholesky(definite(x), symmetrize_input=False).T),
        DEFINITE
        + """
        %l = stablehlo.cholesky %a, lower = true : !m
        %y = "stablehlo.triangular_solve"(%l, %x) {left_side = false, lower = true,
            unit_diagonal = false, transpose_a = #stablehlo<transpose TRANSPOSE>}
            : (!m, !m) -> !m""",
    ),
    "if_and_tuple": case(
        lambda x: jnp.where(x[0, 0] > 0, -x, jax.nn.sigmoid(x)),
        """%s = stablehlo.slice %x [0:1, 0:1] : (!m) -> tensor<1x1xf32>
        %first = stablehlo.reshape %s : (tensor<1x1xf32>) -> tensor<f32>
        %zero = stablehlo.constant dense<0.> : tensor<f32>
        %p = stablehlo.compare GT, %first, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %i = "stablehlo.if"(%p) ({ %n = stablehlo.negate %x : !m
                stablehlo.return %n : !m }, { %l = stablehlo.logistic %x : !m
                stablehlo.return %l : !m }) : (tensor<i1>) -> !m
        %t = stablehlo.tuple %p, %i : tuple<tensor<i1>, !m>
        %y = stablehlo.get_tuple_element %t[1] : (tuple<tensor<i1>, !m>) -> !m""",
    ),
}
