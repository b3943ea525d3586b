"""Slices, padding, gathers and scatters, with indices in range and out of it."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from operation_cases.common import floats, ints


def gathers(x, i, j):
    window = jax.vmap(lambda a, b: lax.dynamic_slice(x, (a, b, 0), (2, 3, 2)))
    return [
        x[i],
        x[:, i],
        x[i, j],
        x[i, :, j],
        x[i[:, None], j],
        x[1:3, i, 1],
        x.at[i].get(mode="fill", fill_value=7),
        jnp.take_along_axis(x[:4], j[:, None, None] % 6, 1),
        window(i, j),
        jax.vmap(lambda row, k: row[k])(x[:4], j),
        lax.dynamic_slice(x, (i[0], 1, j[0]), (2, 4, 1)),
        x[i[0]],
        (x > 0)[j.astype("uint8")],
    ]


def scatters(x, i, j):
    distinct = jnp.array([3, -9, 0, 7]) + i[0] % 2
    return [
        x.at[i].add(x[:4]),
        x.at[:, i].max(0.25),
        x.at[i, j].min(x[0, :4]),
        x.at[i, 1:3].multiply(2.0),
        x.at[distinct].set(x[:4] * 2),
        x.at[i[0]].set(1.0),
        x.at[i[1], :, j[1]].set(x[0, :, 0]),
        x.at[1:3, ::2].set(9.0),
        (x > 0).at[i].max(True),
        jax.vmap(lambda row, k: row.at[k].add(1.0))(x[:4], j),
        lax.dynamic_update_slice(x, x[:2, :3] * 3, (i[0], j[0], 0)),
        jax.ops.segment_sum(x[:4], i, 3),
    ]


def layout(x):
    return [
        x.T[::-1],
        x.reshape(-1, 3),
        jnp.tile(x, (2, 1)),
        jnp.repeat(x, 2, 1),
        x[1:, 1:5:2],
        jnp.roll(x, 2, 1),
        jnp.broadcast_to(x[:, None], (x.shape[0], 2, 6)),
        lax.pad(x, 2.0, [(1, 0, 1), (-1, 2, 0)]),
        jnp.pad(x, ((0, 0), (2, 3)), "reflect"),
        jnp.tril(x),
        jnp.arange(x.shape[0]) * x.shape[0],
        jnp.zeros_like(x),
    ]


BOX, PLACES = floats(5, 6, 3), ints(4, lo=-8, hi=8)
CASES = {
    "gathers": (gathers, BOX, PLACES, PLACES),
    "scatters": (scatters, BOX, PLACES, PLACES),
    "gathers_of_any_size": (
        lambda x, i: [
            x[i],
            x[:, i],
            x[-1],
            x.at[i].add(1.0),
            jnp.take_along_axis(x, x.argmax(1)[:, None], 1),
        ],
        floats(-5, 6),
        ints(-7, lo=-8, hi=8),
    ),
    "layout": (layout, floats(3, 6)),
    "layout_of_any_size": (layout, floats(-3, 6)),
    "constants": (
        lambda x: [
            x[: len(mask)] * mask
            for mask in (
                np.arange(3) > 0,
                np.arange(8) % 3 == 0,
                np.arange(11) % 2 == 0,
                np.ones(9, bool),
            )
        ],
        floats(11),
    ),
}
