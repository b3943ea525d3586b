"""Where a composition or a kernel is easily wrong: infinities, ties, empty tensors, last digits."""

import numpy as np
import tensorflow as tf

from .common import ROWS, floats, image, ints, m, nn, raw

INF = np.inf
SECONDS = floats(-3, 6, lo=1.7e9, hi=1.7e9 + 60, dtype="float64")
TOPS = np.arange(40, dtype="float32")
APART = np.stack([TOPS, TOPS * 0, TOPS + 1, TOPS * 0 + 1], 1)
COPIES = [[0.0, 0, 1, 1]] * 3 + [[0.0, 0.2, 1, 1.2], [3, 3, 3, 3], [0.0, 0.5, 1, 1.5]]


def finite(x):
    """Spells out infinities and NaNs, which a tolerance would hide."""
    return tf.where(m.is_nan(x), 55.0, tf.where(m.is_inf(x), m.sign(x) * 99, x))


def as_float(x):
    return tf.cast(x, tf.float32)


def as_double(x):
    return tf.cast(x, tf.float64)


def scatters_that_ignore(x, columns):
    places = tf.stack([tf.constant([0, 1, 2, 2**32], tf.int64), columns], 1)
    given = dict(indices=places, bad_indices_policy="IGNORE")
    kinds = [raw.TensorScatterUpdate, raw.TensorScatterAdd, raw.TensorScatterSub]
    kinds += [raw.TensorScatterMin, raw.TensorScatterMax]
    return [scatter(tensor=x, updates=x[0, :4], **given) for scatter in kinds] + [
        raw.ScatterNd(updates=x[0, :4], shape=tf.shape(x, tf.int64), **given),
        raw.GatherNd(params=x, **given),
    ]


def extremes_with_infinities(x):
    updates = tf.concat([x[0, :2], [INF, -INF]], 0)
    return [
        finite(tf.tensor_scatter_nd_min(tf.fill([5], INF), [[0], [0], [1], [2]], updates)),
        finite(tf.tensor_scatter_nd_max(tf.fill([5], -INF), [[0], [0], [1], [2]], updates)),
        finite(m.segment_max(updates, [0, 0, 1, 3])),
        finite(m.segment_min(updates, [0, 0, 1, 3])),
    ]


def float64_tables(x):
    turns = tf.range(20000, dtype=tf.float64) * (2 * np.pi * 0.22)
    counted = as_double(tf.range(20000)) * 1.1
    outer = tf.matmul(turns[-3:, None], tf.constant([[1.0, 0.3]], tf.float64))
    wave = tf.exp(tf.complex(tf.zeros_like(turns), turns))
    tables = [tf.sin(turns), tf.cos(counted), tf.reshape(tf.sin(outer), [-1]), m.imag(wave)]
    return [x * as_float(table[-6:]) for table in tables] + [
        tf.cast(tf.constant(0.29, tf.float64) * 100, tf.int32)
    ]


def quotients_of_integers(n):
    quotients = [n / 3, n / -10, n / 2 + 1, (as_double(n) - as_double(n) * 0.875) / 2]
    quotients += [(n / 7)[0] + 0.5, n / (n % 5 + 1)]
    steps = [m.floor, m.ceil, m.round, lambda q: q]
    return [tf.cast(step(q), tf.int64) for q in quotients for step in steps] + [
        n / -3 > as_double(n - 1) * -0.25
    ]


def slices_that_may_be_empty(x):
    parts = [x[1:-1], x[:-2], x[2:], x[-3:], x[-3:-1]]
    return [tf.concat([part, x], 0) for part in parts]


def reductions_of_what_a_mask_leaves(x, n):
    none, integers = tf.boolean_mask(x, x[:, 0] > 5), tf.boolean_mask(n, n > 100)
    return [finite(f(none, 0)) for f in (m.reduce_max, m.reduce_min, m.reduce_mean)] + [
        m.reduce_max(integers),
        m.reduce_min(integers),
    ]


def steps_after_division(n):
    x = as_float(n) * 41
    ones = np.ones((41, 2), "float32")
    sums = [m.reduce_sum(x / 41, 1), tf.cumsum(x / 41, 1), x / 41 @ ones, x @ ones / 41]
    flat = x * 0 + 1
    means = [m.reduce_mean(flat, 1), nn.avg_pool1d(flat[..., None], 41, 1, "SAME")]
    return [m.floor(y) for y in sums + means]


def histograms_of_edges(x):
    edges = np.linspace(-0.3, 1.1, 15).astype("float32")
    values = np.concatenate([edges, np.nextafter(edges, 9), np.nextafter(edges, -9)])
    return [
        tf.histogram_fixed_width(tf.concat([values, x[0]], 0), [-0.3, 1.1], 14),
        tf.histogram_fixed_width(tf.cast(x * 50, tf.int32), [-30, 40], 21),
    ]


CASES = {
    "empty_ellipsis": (
        lambda x, top: [x[..., top : top + 2, :], x[top:, ..., 1:]],
        ROWS,
        ints(lo=1, hi=2),
    ),
    "empty_ellipsis_without_rank": (
        lambda x: [x[..., 1:, :], x[1:, ..., 2], x[..., 3]],
        floats(3, 6, has_rank=False),
    ),
    "scatters_that_ignore": (scatters_that_ignore, ROWS, ints(4, lo=-2, hi=9, dtype="int64")),
    "extremes_with_infinities": (extremes_with_infinities, ROWS),
    "extremes_of_narrow_integers": (
        lambda x: [
            tf.tensor_scatter_nd_min(x, [[1]], x[:1]),
            tf.tensor_scatter_nd_max(-x, [[1]], -x[:1]),
            m.unsorted_segment_max(tf.cast(x, tf.int8), [0, 0, 2, 2], 3),
            m.unsorted_segment_min(tf.cast(x, tf.uint8), [0, 0, 2, 2], 3),
        ],
        ints(4, lo=1, hi=100, dtype="int16"),
    ),
    "indices_beyond_int32": (
        lambda i: [tf.one_hot(i + [0, 2**32, -(2**32)], 4)],
        ints(3, hi=4, dtype="int64"),
    ),
    "masked_cross_entropy": (
        lambda x, label: nn.sparse_softmax_cross_entropy_with_logits(
            label, tf.where([False] + [True] * 5, x, -INF)
        ),
        ROWS,
        ints(-3, lo=1, hi=6),
    ),
    "rounding_without_range": (
        lambda x: tf.quantization.quantize_and_dequantize_v2(x, 0.0, 0.0, False),
        ROWS,
    ),
    "rounding_of_ties": (
        lambda n: [
            tf.quantization.quantize_and_dequantize_v2(as_float(n) / 2, -128, 127, True, 8, True, r)
            for r in ("HALF_TO_EVEN", "HALF_UP")
        ],
        ints(-3, 6, lo=-20, hi=20),
    ),
    "casts_that_truncate": (
        lambda x: [
            as_float(raw.Cast(x=x, DstT=t, Truncate=True)) - x for t in (tf.float16, tf.bfloat16)
        ],
        ROWS,
    ),
    "steps_on_halves": (
        lambda x: [tf.cast(tf.cast(x, t) * 3.3 + 7, tf.int32) for t in (tf.float16, tf.bfloat16)],
        floats(-3, 6, lo=500, hi=900),
    ),
    "float64_tables": (float64_tables, ROWS),
    "timestamps": (
        lambda t: [
            t > 1.7e9 + 30.5,
            tf.less(tf.constant(1.7e9 + 20.25, tf.float64), t),
            t[:, 1:] <= t[:, :-1],
            tf.not_equal(t, t[0]),
            tf.cast(t, tf.int64),
            tf.argmax(t, 1),
            as_float(t - m.reduce_min(t)),
            as_float(tf.maximum(t, t[0]) - 1.7e9),
            as_float(t - 1.7e9),
            as_float(t[:, 1:] - t[:, :-1]),
        ],
        SECONDS,
    ),
    "order_of_float64": (
        lambda x: [x < x[0], x >= -0.0, tf.equal(x, x[0]), m.reduce_min(x, 0), tf.argmin(x)],
        floats(-3, 6, dtype="float64"),
    ),
    "quotients_of_integers": (quotients_of_integers, ints(-3, 6, lo=-(2**30), hi=2**30)),
    "slices_that_may_be_empty": (slices_that_may_be_empty, floats(-2, 3)),
    "reductions_of_what_a_mask_leaves": (
        reductions_of_what_a_mask_leaves,
        ROWS,
        ints(-3, dtype="int16"),
    ),
    "steps_after_division": (steps_after_division, ints(-3, 41, lo=1, hi=3)),
    "histograms_of_edges": (histograms_of_edges, ROWS),
    "long_range_of_floats": (
        lambda x: tf.range(0.0, x + 1000, 0.1)[9990:10000] - 999,
        floats(lo=1, hi=2),
    ),
    "average_over_unknown_image": (
        lambda x: nn.avg_pool2d(x, 7, 2, "SAME"),
        floats(-2, -5, -5, 2),
    ),
    "deep_products_of_bytes": (
        lambda a: [
            tf.matmul(wide, wide, transpose_b=True, output_type=tf.int32)
            for wide in (tf.tile(a, [1, 1, 300]), tf.tile(a, [1, 1, 300 * tf.shape(a)[0]]))
        ],
        ints(-1, 2, 7, lo=100, hi=128, dtype="int8"),
    ),
    "suppression_of_ties": (
        lambda x: [
            image.non_max_suppression(APART, m.floor(x * 2), 30),
            image.non_max_suppression(COPIES, x[:6], 6, 1.0),
            *image.non_max_suppression_with_scores(APART, m.floor(x * 2), 30, 0.5, -1.5),
            tf.concat(
                [image.non_max_suppression(tf.boolean_mask(APART, x > 5), x[x > 5], 3), [7]], 0
            ),
        ],
        floats(40),
    ),
    "soft_suppression_of_copies": (
        lambda x: [
            *image.non_max_suppression_with_scores(COPIES, abs(x), 5, 0.5, 0.01, 0.5),
            *image.non_max_suppression_with_scores(COPIES, x, 9, 0.5, soft_nms_sigma=0.5),
            *image.non_max_suppression_with_scores(COPIES, x, 9, 0.5, -2.0, x[0] * 0),
        ],
        floats(6),
    ),
}
