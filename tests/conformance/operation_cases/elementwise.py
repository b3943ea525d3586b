"""Arithmetic, logic, special functions and activations."""

import numpy as np
import tensorflow as tf

from .common import (
    BITS,
    CUBE,
    POSITIVE,
    ROWS,
    SIGNED,
    WIDE,
    each,
    floats,
    ints,
    m,
    nn,
    raw,
    v1,
    weights,
)

CASES = {
    "arithmetic": (
        each(m.add, m.subtract, m.multiply, m.maximum, m.minimum, m.squared_difference),
        CUBE,
        floats(6),
    ),
    "division": (
        each(m.divide, m.floordiv, m.floormod, tf.truncatemod, tf.truncatediv),
        floats(-3, 6, lo=-9, hi=9),
        POSITIVE,
    ),
    "division_of_tenths": (lambda x: [m.round(x) // 0.1, m.round(x) / 10 // 0.1], WIDE),
    "roots_of_zero": (
        lambda x: [m.rsqrt(m.floor(x)), 2 / m.sqrt(m.floor(x)), m.minimum(m.rsqrt(m.floor(x)), 9)],
        POSITIVE,
    ),
    "integer_division": (
        lambda x: [
            f(x, d)
            for f in (m.floordiv, m.floormod, tf.truncatediv, tf.truncatemod)
            for d in (7, -7)
        ],
        SIGNED,
    ),
    "int64": (
        lambda x: [
            x * x - 3,
            x // 4,
            x % 4,
            abs(x),
            m.square(x),
            m.sign(x),
            m.maximum(x, 2),
            m.reduce_sum(x, 1),
            m.argmax(x, 1),
        ],
        ints(-3, 6, lo=-50, hi=50, dtype="int64"),
    ),
    "uint8": (
        lambda x: [
            x + x,
            x // 3,
            m.maximum(x, 9),
            x > 100,
            tf.cast(x, tf.float32),
            tf.reverse(x, [1]),
        ],
        ints(-3, 6, hi=256, dtype="uint8"),
    ),
    "guarded_by_zero": (
        lambda x, y: [
            m.divide_no_nan(x, m.floor(y)),
            m.multiply_no_nan(x, m.floor(y)),
            m.xdivy(m.floor(y), y),
            m.xlogy(m.floor(y), y),
            m.xlog1py(m.floor(y), y),
        ],
        ROWS,
        POSITIVE,
    ),
    "rounding": (each(m.floor, m.ceil, m.round, m.rint, m.sign, m.abs, m.negative), WIDE),
    "roots": (
        each(m.sqrt, m.rsqrt, m.log, m.reciprocal, m.square, lambda x: x**1.7, lambda x: 2.0**x),
        POSITIVE,
    ),
    "sums": (lambda x: [m.add_n([x]), m.add_n([x, -x * x]), m.add_n([x, x * x, x])], ROWS),
    "comparisons": (
        each(m.less, m.less_equal, m.greater, m.greater_equal, m.equal, m.not_equal),
        ints(-3, 6),
        ints(6),
    ),
    "logic": (
        lambda x, y: [
            (x > 0) & (y > 0),
            (x > 0) | ~(y > 0),
            m.logical_xor(x > 0, y > 0),
            raw.ApproximateEqual(x=x, y=y, tolerance=0.5),
        ],
        ROWS,
        ROWS,
    ),
    "finiteness": (
        lambda x: [
            f(tf.gather([0.0, np.inf, -np.inf, np.nan, 3e38], x))
            for f in (m.is_nan, m.is_inf, m.is_finite)
        ],
        ints(-4, 8, hi=5),
    ),
    "select": (
        lambda x, y: [
            tf.where(x > 0, y, 2.0),
            v1.where(x > 0, x, y),
            v1.where(x[:, 0, 0] > 0, x, y),
            v1.where(x[0, 0, 0] > 0, x, y),
        ],
        CUBE,
        CUBE,
    ),
    "clipping": (
        lambda x, y: [
            raw.ClipByValue(t=x, clip_value_min=-0.3, clip_value_max=0.4),
            raw.ClipByValue(t=x, clip_value_min=-y, clip_value_max=y),
            tf.clip_by_norm(x, 1.0, 1),
        ],
        ROWS,
        POSITIVE,
    ),
    "bucketize": (lambda x: raw.Bucketize(input=x, boundaries=[-10, 0, 3, 25]), SIGNED),
    "bitwise": (
        each(
            tf.bitwise.bitwise_and,
            tf.bitwise.bitwise_or,
            tf.bitwise.bitwise_xor,
            lambda x, _: tf.bitwise.invert(x),
        ),
        BITS,
        BITS,
    ),
    "bitwise_uint8": (
        each(tf.bitwise.bitwise_and, tf.bitwise.bitwise_or),
        ints(9, hi=256, dtype="uint8"),
        ints(9, hi=256, dtype="uint8"),
    ),
    "shifts": (each(tf.bitwise.left_shift, tf.bitwise.right_shift), BITS, ints(-3, 6, hi=32)),
    "bitwise_int64": (
        lambda x, n: [
            tf.bitwise.bitwise_and(x, x[:, :1]),
            tf.bitwise.bitwise_or(x, 1 << 40),
            tf.bitwise.invert(x),
            tf.bitwise.right_shift(x, n * 21),
            raw.PopulationCount(x=x),
        ],
        ints(-3, 6, lo=-(2**63), hi=2**63 - 1, dtype="int64"),
        ints(-3, 6, hi=4, dtype="int64"),
    ),
    "casts_that_round": (
        lambda x: [tf.cast(tf.cast(x, t), tf.float32) - x for t in (tf.float16, tf.bfloat16)],
        WIDE,
    ),
    "casts": (
        lambda x: (
            [tf.cast(x, t) for t in (tf.int32, tf.int64, tf.int8, tf.bool)]
            + [tf.bitcast(x, tf.int32), tf.bitcast(x, tf.uint8)]
        ),
        WIDE,
    ),
    "float64": (
        lambda x: [tf.tanh(x) * 3 + 1, x @ weights(6, 2).astype("float64")],
        floats(-3, 6, dtype="float64"),
    ),
    "float16_interface": (
        lambda x: [tf.reverse(x, [1]), tf.cast(x, tf.float32) * 3],
        floats(-3, 6, dtype="float16"),
    ),
    "trigonometry": (
        each(m.sin, m.cos, m.tan, m.asin, m.acos, m.atan, m.atanh, lambda x: m.atan2(x, 0.3)),
        ROWS,
    ),
    "hyperbolic": (
        lambda x: [
            m.sinh(x) / m.cosh(x),
            m.log(m.cosh(x)),
            m.asinh(x),
            m.asinh(x * 1e25),
            m.acosh(abs(x) + 1),
            m.acosh(abs(x) * 1e25 + 1),
        ],
        WIDE,
    ),
    "tiny_arguments": (
        lambda x: [
            f(x * s) / (x * s)
            for f in (m.log1p, m.expm1, m.sinh, m.asinh, m.atanh, m.erf)
            for s in (1e-9, 1e-3, 0.06, 0.2)
        ],
        POSITIVE,
    ),
    "error_function": (
        lambda x: [m.erf(x), m.erfc(x), m.log(m.erfc(x * 2))],
        floats(-3, 16, lo=-4, hi=4),
    ),
    "inverse_error_function": (
        lambda x: [m.erfinv(x), m.erfinv(m.round(x)), m.ndtri(abs(x)), m.ndtri(abs(x) * 1e-20)],
        ROWS,
    ),
    "bessel": (
        lambda x: [m.bessel_i0e(x), m.bessel_i1e(x), m.bessel_i0(x / 9), m.bessel_i1(x / 9)],
        WIDE,
    ),
    "gamma": (
        lambda x: [
            m.lgamma(x),
            m.digamma(x),
            m.lgamma(x * 1e6),
            m.lgamma(-x),
            m.digamma(-m.floor(x) - 0.3),
        ],
        POSITIVE,
    ),
    "activations": (
        each(
            nn.relu,
            nn.relu6,
            nn.leaky_relu,
            nn.elu,
            nn.selu,
            nn.sigmoid,
            nn.tanh,
            nn.softsign,
            nn.silu,
            nn.gelu,
            nn.softmax,
            nn.log_softmax,
            m.log_sigmoid,
        ),
        floats(-3, 16, lo=-8, hi=8),
    ),
    "softplus": (lambda x: [nn.softplus(x * 7), m.log(nn.softplus(x))], WIDE),
    "integer_activations": (each(nn.relu, nn.relu6), SIGNED),
    "unknown_rank": (
        lambda x: [
            nn.relu(x + 1),
            m.reduce_sum(x),
            tf.rank(x),
            tf.size(x),
            tf.shape(x),
            tf.reshape(x, [-1, 2]),
            x[..., 1],
        ],
        floats(3, 6, has_rank=False),
    ),
    "unknown_rank_layers": (
        lambda x, y: [
            raw.MatMul(a=x, b=weights(6, 2)),
            nn.conv2d(y, weights(3, 3, 4, 2), 1, "SAME"),
        ],
        floats(3, 6, has_rank=False),
        floats(1, 5, 5, 4, has_rank=False),
    ),
}
