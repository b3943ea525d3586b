"""Elementwise operations, reductions and sorts."""

import jax
import jax.numpy as jnp
from jax import lax
from operation_cases.common import each, floats, ints

nn = jax.nn


def shifts(x, n):
    unsigned = x.astype("uint32")
    return [
        lax.shift_left(x, n),
        lax.shift_right_arithmetic(x, n),
        lax.shift_right_logical(x, n),
        (unsigned >> 3).astype("int32"),
        x.astype("int8") >> 2,
        x & 255,
        x & n,
        x | n,
        x ^ n,
        ~x,
        lax.population_count(x),
    ]


def complex_numbers(a, b):
    z = lax.complex(a, b)
    w = jnp.concatenate([z * jnp.conj(z[::-1]) / (z + 3), jnp.exp(-z), jnp.where(a > 0, z, 1j)])
    return [
        w,
        jnp.abs(w),
        z.T @ z,
        jnp.fft.ifft(jnp.fft.fft(z) * 2),
        jnp.fft.irfft(jnp.fft.rfft(a)),
    ]


def halves(x):
    narrow = x.astype("bfloat16")
    return [
        jnp.floor(narrow).astype("float32"),
        lax.reduce_precision(x, 5, 10),
        lax.reduce_precision(x, 8, 7),
        narrow.astype("int32"),
    ]


def sorts(x, i):
    with_gaps = jnp.where(i == 0, jnp.nan, jnp.where(i == 1, jnp.inf, x))
    return [
        jnp.argsort(with_gaps),
        jnp.sort(x, 0),
        jnp.argsort(i, descending=True),
        jnp.argsort(i > 1),
        jnp.lexsort((x, i)),
        *lax.top_k(x, 2),
        jnp.searchsorted(jnp.sort(x[0]), x[1]),
        jnp.median(x, 1),
    ]


CASES = {
    "arithmetic": (
        each(
            jnp.add,
            jnp.subtract,
            jnp.divide,
            jnp.remainder,
            jnp.fmod,
            jnp.maximum,
            jnp.arctan2,
            jnp.logaddexp,
            lambda a, b: b**a,
            lambda a, b: jnp.clip(a, -b, b),
        ),
        floats(-3, 6, lo=-3, hi=3),
        floats(6, lo=0.5, hi=2),
    ),
    "functions": (
        each(
            jnp.sin,
            jnp.cos,
            jnp.tan,
            jnp.expm1,
            jnp.log1p,
            jnp.cbrt,
            jnp.sign,
            jnp.arcsin,
            jnp.sinh,
            jnp.isfinite,
            lax.erf,
            lax.erfc,
            lax.erf_inv,
        ),
        floats(-3, 6, lo=-0.9, hi=0.9),
    ),
    "rounding": (
        lambda i: [
            f(i / 2)
            for f in (
                jnp.floor,
                jnp.ceil,
                jnp.round,
                lax.round,
                lambda x: (x * 40).astype("int8"),
                lambda x: (x * 40).astype("uint8"),
            )
        ],
        ints(4, 6, lo=-20, hi=20),
    ),
    "activations": (
        each(
            nn.relu6,
            nn.leaky_relu,
            nn.elu,
            nn.selu,
            nn.celu,
            nn.silu,
            nn.softplus,
            nn.hard_tanh,
            nn.hard_swish,
            nn.gelu,
            nn.softmax,
            nn.log_softmax,
            lambda x: nn.gelu(x, approximate=False),
            lambda x: nn.softmax(x, 0),
            lambda x: nn.standardize(x),
        ),
        floats(-3, 16, lo=-8, hi=8),
    ),
    "integers": (
        lambda a, b: [
            a // b,
            a % b,
            lax.div(a, -b),
            abs(a),
            a**2,
            a.T @ b,
            (a > 0) ^ (b > 3),
            (a > 0) < (b > 3),
        ],
        ints(3, 6, lo=-50, hi=50),
        ints(3, 6, lo=1, hi=7),
    ),
    "division_by_zero": (
        lambda a, b: [lax.div(a, b), lax.rem(a, b), a // b, a % b],
        ints(3, 6, lo=-50, hi=50),
        ints(3, 6, lo=-1, hi=2),
    ),
    "unread_random_keys": (lambda x: (jax.random.split(jax.random.key(0)), x + 1)[1], floats(-2)),
    "bits": (shifts, ints(4, 9, lo=-(2**31), hi=2**31 - 1), ints(4, 9, lo=-3, hi=36)),
    "random_numbers": (lambda seed: jax.random.uniform(jax.random.key(seed)), ints(hi=1000)),
    "complex": (complex_numbers, floats(3, 6), floats(3, 6)),
    "halves": (halves, floats(4, 9, lo=-300, hi=300)),
    "reductions": (
        lambda x: [
            x.sum((0, 2)),
            x.mean(0),
            x.prod(1),
            x.min(),
            x.var(-1),
            (x > 0).all(1),
            jnp.max(x, 1, initial=0.5),
            jnp.round(x).argmax(1),
            x.argmin(),
            (x > 0).argmax(2),
        ],
        floats(-2, 4, 5),
    ),
    "running_results": (
        lambda x: [
            x.cumsum(1),
            x.cumsum(0),
            lax.cumsum(x, 1, True),
            x.cumprod(1),
            lax.cummax(x, 0),
            lax.cummin(x, 1, True),
        ],
        floats(-5, 6),
    ),
    "sorts": (sorts, floats(3, 7), ints(3, 7, hi=4)),
}
