"""Branches and loops."""

import jax
import jax.numpy as jnp
from jax import lax
from operation_cases.common import floats, ints, weights


def scan(x):
    def step(state, row):
        state = jnp.tanh(row @ weights(4, 3) + state @ weights(3, 3) + x[0, :3])
        return state, state * 2

    return [*lax.scan(step, jnp.zeros(3), x), *lax.scan(step, x[0, :3], x, reverse=True)]


def grow(x):
    def step(state):
        count, y = state
        return count + 1, lax.cond(
            count % 2 == 0,
            lambda: y * 1.5,
            lambda: lax.fori_loop(0, count, lambda _, z: z + abs(x), y),
        )

    return lax.while_loop(lambda state: state[1].sum() < 100, step, (0, abs(x)))


def choose(x, numbers):
    branches = [
        jnp.sin,
        lambda y: y @ weights(6, 6),
        lambda y: y * x.max(),
        jnp.ones_like,
        lambda y: y,
    ]
    return [lax.switch(number, branches, x) for number in numbers]


CASES = {
    "scan": (scan, floats(5, 4)),
    "scan_of_any_length": (scan, floats(-5, 4)),
    "while": (grow, floats(-3, 6)),
    "switch": (choose, floats(-3, 6), ints(8, lo=-2, hi=7)),
    "remat": (lambda x: lax.optimization_barrier(jax.checkpoint(jnp.sin)(x)), floats(3)),
}
