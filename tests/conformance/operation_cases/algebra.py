"""Least squares and decompositions. Vectors count by their magnitudes, since signs are free."""

import tensorflow as tf

from .common import floats, linalg


def definite(x):
    return tf.matmul(x, x, transpose_b=True) + tf.eye(tf.shape(x)[-2])


def singular(x, full=False):
    s, u, v = linalg.svd(x, full)
    count = s.shape[-1]
    rebuilt = tf.matmul(u[..., :count] * s[..., None, :], v[..., :count], transpose_b=True)
    return [s, rebuilt, tf.matmul(u, u, transpose_a=True), tf.matmul(v, v, transpose_a=True)]


def symmetric(x):
    values, vectors = linalg.eigh(x)
    return [values, tf.abs(vectors), linalg.eigvalsh(x)]


def triangles(x, b):
    factor = linalg.cholesky(definite(x))
    return [factor, linalg.cholesky_solve(factor, b)]


CASES = {
    "singular_values": (
        lambda x: [
            *singular(x),
            *singular(x, True),
            *singular(linalg.matrix_transpose(x)),
            linalg.svd(x, compute_uv=False),
            tf.abs(linalg.svd(x)[2]),
        ],
        floats(-2, 7, 5),
    ),
    "singular_values_of_low_rank": (
        lambda x: singular(tf.matmul(x, x, transpose_b=True)),
        floats(4, 2),
    ),
    "singular_values_of_many_columns": (singular, floats(32, 32, lo=-1000, hi=1000)),
    "eigenvalues": (symmetric, floats(-2, 4, 4)),
    "qr": (lambda x: [*linalg.qr(x), *linalg.qr(x, True), *linalg.qr(x[:, :2])], floats(-2, 5, 3)),
    "matrix_roots": (
        lambda x: [linalg.sqrtm(definite(x)), linalg.sqrtm(x + 3 * tf.eye(4))],
        floats(-2, 4, 4),
    ),
    "least_squares_of_many_rows": (
        lambda a, b: [linalg.lstsq(a, b, 0.01), linalg.lstsq(a, b, fast=False)],
        floats(2, -9, 3),
        floats(2, -9, 2),
    ),
    "least_squares_of_few_rows": (
        lambda a, b: [linalg.lstsq(a, b, 0.1), linalg.lstsq(a, b, fast=False)],
        floats(-2, 5),
        floats(-2, 1),
    ),
    "triangles_of_any_size": (triangles, floats(-6, 3), floats(-6, 2)),
}
