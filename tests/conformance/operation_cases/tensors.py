"""Reductions, shapes, layout and indexing."""

import tensorflow as tf

from .common import CUBE, IMAGE, ROWS, SIGNED, floats, ints, m, nn, raw, weights

SEGMENTS = [0, 0, 2, 2, 2, 3]

CASES = {
    "reductions": (
        lambda x: [
            f(x, a, k)
            for f in (
                m.reduce_sum,
                m.reduce_mean,
                m.reduce_prod,
                m.reduce_max,
                m.reduce_min,
                m.reduce_euclidean_norm,
            )
            for a, k in ((None, False), ([0, -1], True), ([], False))
        ],
        CUBE,
    ),
    "integer_reductions": (
        lambda x: [
            m.reduce_mean(x, 1),
            m.reduce_max(x, 0),
            m.reduce_any(x > 30, 1),
            m.reduce_all(x > -30, 1),
            m.count_nonzero(x // 9, 1),
        ],
        SIGNED,
    ),
    "arg_reductions": (
        lambda x: [m.argmax(x, 1), m.argmin(x, -1, tf.int32), m.argmax(x > 0, 2)],
        CUBE,
    ),
    "scans": (
        lambda x: (
            [
                f(x, 2, e, r)
                for f in (m.cumsum, m.cumprod)
                for e in (False, True)
                for r in (False, True)
            ]
            + [m.cumulative_logsumexp(x * 50, 1, reverse=True)]
        ),
        CUBE,
    ),
    "scans_of_unknown_length": (
        lambda x: [
            m.cumprod(x, 1),
            m.cumprod(x, 1, True, True),
            m.cumulative_logsumexp(x * 50, 1, True),
        ],
        floats(-2, -4, 3),
    ),
    "reductions_of_nothing": (
        lambda x: [
            m.reduce_max(x[:, :0], 1),
            m.reduce_sum(x[:, :0], 1),
            m.reduce_sum(tf.boolean_mask(x, x > 5)),
        ],
        ROWS,
    ),
    "sorting": (
        lambda x: [
            *m.top_k(x, 3),
            tf.sort(x, 1),
            tf.argsort(x),
            raw.NthElement(input=x, n=2),
            raw.NthElement(input=x, n=1, reverse=True),
        ],
        CUBE,
    ),
    "in_top_k": (lambda x, i: m.in_top_k(i, x, 3), floats(-9, 6), ints(-9, hi=8)),
    "unique": (lambda x: [*tf.unique(x), *tf.unique_with_counts(x, tf.int64)], ints(-12, hi=6)),
    "search": (
        lambda x, y: [tf.searchsorted(tf.sort(x), y, side) for side in ("left", "right")],
        ints(-3, 6),
        ints(-3, 4),
    ),
    "shapes": (
        lambda x: [
            tf.shape(x, tf.int64),
            *tf.shape_n([x, x[0]]),
            tf.size(x),
            tf.zeros_like(x),
            tf.ones_like(x, tf.int32),
            tf.fill(tf.shape(x)[:2], x[0, 0, 0]),
            tf.broadcast_to(x[:, :1], tf.shape(x)),
            tf.broadcast_dynamic_shape(tf.shape(x), [3, 1, 1, 1]),
            tf.ensure_shape(x, [None, 4, 6]),
        ],
        CUBE,
    ),
    "ranges": (
        lambda n: [
            tf.range(n),
            tf.range(1.0, tf.cast(n, tf.float32), 0.5),
            tf.linspace(0.0, 3.0, n),
            raw.LinSpace(start=1.0, stop=2.0, num=n),
            *tf.meshgrid(tf.range(n), tf.range(3)),
        ],
        ints(lo=3),
    ),
    "index_arithmetic": (
        lambda i: [
            tf.unravel_index(i, [2, 3, 4]),
            m.invert_permutation(tf.argsort(i * 10 + tf.range(5))),
            i + raw.ListDiff(x=[3, 4, 5], y=[3, 5])[0],
        ],
        ints(5, hi=24),
    ),
    "joining": (
        lambda x: [
            tf.concat([x, x * 2], -1),
            raw.Concat(concat_dim=0, values=[x, x]),
            tf.stack([x, -x], -2),
            tf.tile(x, [2, 1, 3]),
            tf.repeat(x, [1, 0, 2, 3], 1),
            tf.stack([x > 0, x < 0]),
        ],
        CUBE,
    ),
    "splitting": (
        lambda x: [
            *tf.split(x, [1, -1, 2], 2),
            *tf.split(x, 2, -2),
            *tf.unstack(x, axis=1),
            *tf.split(x > 0, 2, 1),
        ],
        CUBE,
    ),
    "reordering": (
        lambda x, n: [
            tf.transpose(x),
            tf.reverse(x, [0, 2]),
            tf.roll(x, [1, -8], [0, 2]),
            tf.roll(x, n[0], 1),
            tf.reverse_sequence(x, n, 1, 0),
            raw.Reverse(tensor=x, dims=[False, True, False]),
        ],
        CUBE,
        ints(-2, hi=5),
    ),
    "padding": (
        lambda x: (
            [
                tf.pad(x, [[0, 1], [1, 2], [2, 0]], mode)
                for mode in ("CONSTANT", "REFLECT", "SYMMETRIC")
            ]
            + [
                tf.pad(x, [[0, 0], [tf.shape(x)[0], 1], [0, 0]], constant_values=x[0, 0, 0]),
                tf.pad(x > 0, [[0, 0], [1, 1], [0, 0]]),
            ]
        ),
        CUBE,
    ),
    "blocks": (
        lambda x: [
            nn.space_to_depth(x[:, 1:], 2),
            nn.depth_to_space(x, 2),
            tf.batch_to_space(
                tf.space_to_batch(x, [2, 3], [[1, 0], [0, 1]]) * 2, [3, 2], [[0, 1], [1, 1]]
            ),
            raw.BatchToSpace(
                input=raw.SpaceToBatch(input=x, paddings=[[1, 0], [0, 0]], block_size=2),
                crops=[[0, 0], [1, 0]],
                block_size=2,
            ),
        ],
        IMAGE,
    ),
    "high_rank": (
        lambda x: [
            tf.transpose(x, [6, 1, 3, 2, 5, 4, 0]) + 1,
            x[:, 1:, :, :1, ::-1],
            x * x[:, :1, :1, :, :, :1],
            m.reduce_sum(x, [1, 4]),
            tf.pad(x, [[0, 0]] * 6 + [[1, 1]]),
            x > x[..., :1],
        ],
        floats(-2, 2, 3, 2, 2, 3, 2),
    ),
    "slicing": (
        lambda x, n: [
            x[:, 1],
            x[..., ::-2],
            x[None, -1, 1:3, None],
            x[:, n:],
            x[:, :, n],
            tf.slice(x, [0, n, 2], [-1, 1, 3]),
            x[:, tf.constant(1, tf.int64) :],
        ],
        CUBE,
        ints(hi=4),
    ),
    "gathering": (
        lambda x, i: [
            tf.gather(x, i, axis=-1),
            tf.gather(x, i, batch_dims=1),
            tf.gather(x, i, axis=2, batch_dims=1),
            tf.gather_nd(x, tf.stack([i % 2, i], -1)),
            tf.gather_nd(x, i[..., None], batch_dims=1),
            nn.embedding_lookup(weights(4, 5), tf.cast(i, tf.int64)),
        ],
        CUBE,
        ints(-2, 3, hi=4),
    ),
    "one_hot": (
        lambda i: [tf.one_hot(i, 4), tf.one_hot(i, 6, 5, -1, 0), tf.sequence_mask(i, 7)],
        ints(-2, 3, lo=-1, hi=6),
    ),
    "masking": (
        lambda x: [
            tf.where(x > 0),
            tf.boolean_mask(x, x[:, 0] > 0),
            *tf.dynamic_partition(x, tf.cast(x > 0, tf.int32), 2),
        ],
        floats(-7, 3),
    ),
    "scattering": (
        lambda x, i, u: (
            [
                f(x, i, u)
                for f in (
                    tf.tensor_scatter_nd_update,
                    tf.tensor_scatter_nd_add,
                    tf.tensor_scatter_nd_sub,
                    tf.tensor_scatter_nd_max,
                    tf.tensor_scatter_nd_min,
                )
            ]
            + [tf.scatter_nd(i, u, tf.shape(x))]
        ),
        CUBE,
        ints(-5, 2, hi=2),
        floats(-5, 6),
    ),
    "slice_update": (
        lambda x, u: raw.TensorStridedSliceUpdate(
            input=x, begin=[0, 1], end=[0, 4], strides=[1, 2], begin_mask=1, end_mask=1, value=u
        ),
        CUBE,
        floats(-2, 2, 6),
    ),
    "stitching": (
        lambda x: [
            tf.dynamic_stitch([[2, 0, 3], 1, [[4, 2]]], [x, x[0] * 2, x[None, 1:]]),
            tf.sparse.to_dense(tf.SparseTensor([[0, 1], [2, 0]], x[0, :2], [3, 3]), 7.0),
        ],
        floats(3, 6),
    ),
    "segments": (
        lambda x: [
            f(x, SEGMENTS)
            for f in (m.segment_sum, m.segment_prod, m.segment_max, m.segment_min, m.segment_mean)
        ],
        floats(6, -3),
    ),
    "unsorted_segments": (
        lambda x, i: [
            f(x, i, 4)
            for f in (
                m.unsorted_segment_sum,
                m.unsorted_segment_prod,
                m.unsorted_segment_max,
                m.unsorted_segment_min,
                m.unsorted_segment_mean,
            )
        ],
        floats(-9, 3),
        ints(-9, lo=-1, hi=4),
    ),
    "sparse_segments": (
        lambda x, i: [
            f(x, i, SEGMENTS, num_segments=n)
            for f in (tf.sparse.segment_sum, tf.sparse.segment_mean, tf.sparse.segment_sqrt_n)
            for n in (None, 6)
        ],
        ROWS,
        ints(6, hi=3),
    ),
    "row_updates": (
        lambda x: [
            f(x=x * k, i=[1], v=x[-1:])
            for k, f in enumerate((raw.InplaceUpdate, raw.InplaceAdd, raw.InplaceSub), 2)
        ],
        ROWS,
    ),
    "sparse": (
        lambda x, i: [
            tf.sparse.to_dense(tf.sparse.reshape(tf.sparse.from_dense(nn.relu(x)), [2, -1])),
            nn.safe_embedding_lookup_sparse(weights(4, 3), tf.sparse.from_dense(i // 8 * 3)),
            m.bincount(tf.cast(i, tf.int32), dtype=tf.int64),
        ],
        ROWS,
        ints(-6, 3, dtype="int64"),
    ),
    "ragged": (
        lambda x, n: [
            tf.RaggedTensor.from_tensor(x, n).to_tensor(),
            tf.RaggedTensor.from_tensor(x[..., 0], n).to_tensor(shape=[3, 2]),
            tf.RaggedTensor.from_value_rowids(x, tf.sort(n), 6).to_tensor(7.0),
            tf.ragged.range(n, 9, 2).to_tensor(-1),
        ],
        CUBE,
        ints(-2, lo=1, hi=5),
    ),
    "greedy_decoding": (
        lambda x, n: [
            y
            for merges, blank in ((True, None), (False, 0))
            for (labels,), score in [nn.ctc_greedy_decoder(x, n, merges, blank)]
            for y in (tf.sparse.to_dense(labels, -1), score)
        ],
        floats(-8, -3, 3),
        ints(-3, lo=4, hi=9),
    ),
    "counting": (
        lambda i, w: [
            m.bincount(i),
            m.bincount(i, w, maxlength=5),
            m.bincount(i, minlength=12, axis=-1),
            m.bincount(i, axis=-1, binary_output=True),
            tf.histogram_fixed_width(w, [-0.5, 0.7], 4),
            m.confusion_matrix(i[0], i[1], 10),
        ],
        ints(-3, 6),
        ROWS,
    ),
}
