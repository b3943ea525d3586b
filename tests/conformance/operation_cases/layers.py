"""Convolutions, pooling, normalization and products."""

import tensorflow as tf

from .common import (
    ANY_IMAGE,
    CUBE,
    IMAGE,
    ROWS,
    SIGNED,
    SQUARES,
    VOLUME,
    floats,
    image,
    ints,
    linalg,
    m,
    nchw,
    nn,
    raw,
    v1,
    weights,
)


def lstm_weights():
    peepholes = dict(zip(("wci", "wcf", "wco"), weights(3, 3), strict=True))
    return {"w": weights(7, 12), "b": weights(12), **peepholes}


def einsum(equation, *shapes):
    return (lambda *x: raw.Einsum(inputs=x, equation=equation), *(floats(*s) for s in shapes))


def einsum_dense(equation, shape, kernel):
    return (lambda x: raw.Einsum(inputs=[x, weights(*kernel)], equation=equation), floats(*shape))


CASES = {
    "conv2d": (
        lambda x: [
            nn.conv2d(x, weights(3, 2, 4, 5), s, p, dilations=d)
            for s, p, d in (
                (2, "SAME", 1),
                ([1, 3], "VALID", 1),
                (1, "SAME", [2, 3]),
                (2, [[0, 0], [2, 0], [1, 3], [0, 0]], 1),
            )
        ],
        ANY_IMAGE,
    ),
    "conv2d_grouped": (
        lambda x: [
            nn.conv2d(x, weights(3, 3, 2, 6), 1, "SAME"),
            nn.conv2d(x, weights(3, 3, 1, 8), 2, "VALID"),
        ],
        IMAGE,
    ),
    "conv2d_computed_filter": (
        lambda x, w: [
            nn.conv2d(x, w, 1, "SAME"),
            nn.depthwise_conv2d(x, w, [1, 1, 1, 1], "VALID"),
            nn.conv2d_transpose(x[..., :2], w, tf.shape(x), 1),
        ],
        IMAGE,
        floats(3, 3, 4, 2),
    ),
    "conv1d": (
        lambda x: [
            nn.conv1d(x, weights(3, 6, 2), 2, "SAME"),
            nn.conv1d_transpose(x, weights(3, 2, 6), [tf.shape(x)[0], 8, 2], 2),
        ],
        CUBE,
    ),
    "conv3d": (
        lambda x: [
            nn.conv3d(x, weights(2, 3, 2, 2, 3), [1, 2, 1, 2, 1], p) for p in ("SAME", "VALID")
        ],
        VOLUME,
    ),
    "conv3d_dilated": (
        lambda x: nn.convolution(x, weights(2, 2, 2, 2, 3), padding="SAME", dilations=2),
        VOLUME,
    ),
    "conv_general": (
        lambda x: raw.Conv(
            input=x, filter=weights(3, 3, 4, 2), strides=[1, 2, 1, 1], padding="SAME"
        ),
        IMAGE,
    ),
    "conv_two_batch_axes": (
        lambda x: raw.Conv(
            input=x, filter=weights(3, 3, 2, 2), strides=[1] * 4, padding="SAME", batch_dims=2
        ),
        floats(-2, 2, 3, 4, 2),
    ),
    # One image, because TensorFlow's own kernel gets the others of a batch wrong.
    "conv_mirrored": (
        lambda x: [
            f(
                input=x,
                paddings=[[0, 0], [1, 1], [2, 1], [0, 0]],
                filter=weights(3, 3, 4, 2),
                strides=[1, 2, 2, 1],
                padding="SAME",
                **more,
            )
            for f, more in (
                (raw.FusedPadConv2D, {"mode": "REFLECT"}),
                (raw.FusedResizeAndPadConv2D, {"mode": "SYMMETRIC", "size": [7, 11]}),
            )
        ],
        floats(1, 5, 6, 4),
    ),
    "atrous": (lambda x: nn.atrous_conv2d(x, weights(3, 3, 4, 2), 2, "SAME"), ANY_IMAGE),
    "depthwise": (
        lambda x: [
            nn.depthwise_conv2d(x, weights(3, 2, 4, 2), [1, 2, 2, 1], p)
            for p in ("SAME", "VALID", [[0, 0], [1, 2], [0, 1], [0, 0]])
        ],
        ANY_IMAGE,
    ),
    "transposed": (
        lambda x: [
            nn.conv2d_transpose(x, weights(3, 4, 2, 4), [tf.shape(x)[0], *size, 2], 2, p)
            for size, p in (
                ((18, 16), "SAME"),
                ((17, 15), "SAME"),
                ((19, 18), "VALID"),
                ((20, 19), "VALID"),
                ((16, 16), [[0, 0], [1, 2], [2, 0], [0, 0]]),
            )
        ],
        IMAGE,
    ),
    "transposed_stride_over_kernel": (
        lambda x: nn.conv2d_transpose(x, weights(2, 1, 3, 4), [tf.shape(x)[0], 27, 24, 3], 3),
        IMAGE,
    ),
    "transposed_dilated": (
        lambda x: nn.atrous_conv2d_transpose(x, weights(3, 3, 2, 4), [2, 9, 8, 2], 2, "SAME"),
        floats(2, 9, 8, 4),
    ),
    "transposed_3d": (
        lambda x: nn.conv3d_transpose(
            x, weights(2, 3, 3, 3, 2), [tf.shape(x)[0], 10, 12, 14, 3], 2
        ),
        VOLUME,
    ),
    "transposed_depthwise": (
        lambda x: nn.depthwise_conv2d_backprop_input(
            [2, 18, 16, 2], weights(3, 3, 2, 2), x, [1, 2, 2, 1], "SAME"
        ),
        floats(2, 9, 8, 4),
    ),
    "channels_first": (
        lambda x: [
            nn.bias_add(nchw(x), weights(4), "NCHW"),
            v1.nn.fused_batch_norm(
                nchw(x),
                weights(4),
                weights(4),
                weights(4),
                [1.0, 2, 3, 4],
                data_format="NCHW",
                is_training=False,
            )[0],
        ],
        IMAGE,
    ),
    "pooling": (
        lambda x: (
            [
                f(x, [3, 2], [2, 3], p)
                for f in (nn.max_pool2d, nn.avg_pool2d)
                for p in ("SAME", "VALID")
            ]
            + [nn.max_pool2d(x - 2, 3, 2, [[0, 0], [1, 2], [0, 1], [0, 0]])]
        ),
        ANY_IMAGE,
    ),
    "pooling_variants": (
        lambda x: [
            raw.MaxPoolV2(input=x, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="SAME"),
            nn.max_pool2d(x, [1, 1, 1, 2], [1, 1, 1, 2], "VALID"),
            nn.pool(x, [2, 2], "MAX", dilations=[2, 2]),
        ],
        IMAGE,
    ),
    "pooling_over_more_than_the_image": (
        lambda x: [nn.avg_pool2d(x, k, s, "SAME") for k, s in ((11, 2), (12, 3))],
        IMAGE,
    ),
    "pooling_3d": (
        lambda x: [
            f(x, k, s, p)
            for f in (nn.max_pool3d, nn.avg_pool3d)
            for k, s, p in ((3, 2, "SAME"), ([1, 2, 2], [1, 2, 2], "VALID"))
        ],
        floats(-2, -5, 6, -7, 2),
    ),
    "pooling_with_argmax": (
        lambda x: [
            *nn.max_pool_with_argmax(x, 2, 2, "SAME"),
            *nn.max_pool_with_argmax(x, 3, 2, "SAME", include_batch_in_index=True),
        ],
        ANY_IMAGE,
    ),
    "morphology": (
        lambda x: [
            f(x, weights(3, 2, 4), [1, 2, 1, 1], p, "NHWC", [1, 1, 2, 1])
            for f in (nn.dilation2d, nn.erosion2d)
            for p in ("SAME", "VALID")
        ],
        ANY_IMAGE,
    ),
    "patches": (
        lambda x: [
            image.extract_patches(x, [1, k, 2, 1], [1, s, 2, 1], [1, r, 1, 1], p)
            for k, s, r in ((2, 2, 1), (3, 2, 2))
            for p in ("SAME", "VALID")
        ],
        ANY_IMAGE,
    ),
    "volume_patches": (
        lambda x: tf.extract_volume_patches(x, [1, 2, 3, 2, 1], [1, 2, 1, 3, 1], "SAME"),
        VOLUME,
    ),
    "batch_norm_training": (lambda x: v1.nn.fused_batch_norm(x, weights(4), weights(4)), IMAGE),
    "batch_norm_running": (
        lambda x: v1.nn.fused_batch_norm(
            x, weights(4), weights(4), weights(4), [1.0, 2, 3, 4], exponential_avg_factor=0.25
        ),
        IMAGE,
    ),
    "normalizations": (
        lambda x: [
            nn.lrn(x, 1, 2.0, 0.5, 0.75),
            m.l2_normalize(x, -1),
            m.l2_normalize(x, [1, 2]),
            *nn.moments(x, [1, 2]),
            image.per_image_standardization(x),
        ],
        IMAGE,
    ),
    "losses": (
        lambda x, i: [
            nn.l2_loss(x),
            nn.softmax_cross_entropy_with_logits(nn.softmax(-x), x),
            nn.sparse_softmax_cross_entropy_with_logits(i, x),
            nn.sigmoid_cross_entropy_with_logits(abs(x), x),
        ],
        ROWS,
        ints(-3, hi=6),
    ),
    "matmul": (
        lambda x, y: [
            x @ weights(6, 2),
            tf.matmul(x, weights(2, 6), transpose_b=True),
            tf.matmul(x, y, transpose_a=True),
            tf.matmul(x, y, transpose_b=True),
            tf.matmul(weights(2, 6), x, transpose_b=True),
        ],
        ROWS,
        ROWS,
    ),
    "batch_matmul": (
        lambda x, y: [
            x @ weights(6, 2),
            tf.matmul(x, y, adjoint_b=True),
            tf.matmul(x, y[:, None], adjoint_a=True),
            weights(3, 4) @ x,
            tf.tensordot(x, weights(6, 4, 2), [[2, 1], [0, 1]]),
            linalg.matvec(x, y[:, 0]),
        ],
        CUBE,
        CUBE,
    ),
    "integer_matmul": (
        lambda x: [tf.matmul(x * 300, x * 301, transpose_b=True), x @ tf.ones([6, 2], tf.int32)],
        SIGNED,
    ),
    "sparse_matmul": (
        lambda x: tf.sparse.sparse_dense_matmul(
            tf.SparseTensor([[0, 1], [0, 2], [3, 0]], [1.0, 2, 3], [5, 3]), x
        ),
        floats(3, 4),
    ),
    "einsum_attention": einsum("aecd,abcd->acbe", (-2, -5, 2, 3), (-2, -4, 2, 3)),
    "einsum_context": einsum("acbe,aecd->abcd", (-2, 2, -4, -5), (-2, -5, 2, 3)),
    "einsum_ellipsis": einsum("...ij,...kj->...ki", (-2, 1, 3, 4), (5, 2, 4)),
    "einsum_outer": einsum("bi,bj->jbi", (-2, 3), (-2, 4)),
    "einsum_dot": einsum("ij,ij->", (-2, 3), (-2, 3)),
    "einsum_many_axes": einsum("abcde,edfgx->gabfc", (-2, 3, 2, 4, 2), (2, 4, 3, 2, 2)),
    "einsum_trace": einsum("bii->b", (-2, 3, 3)),
    "einsum_diagonal": einsum("ibi,ij->jb", (3, -2, 3), (3, 4)),
    "einsum_permutation": einsum("a...c->c...a", (-2, 3, 4, 5)),
    "einsum_heads": einsum_dense("abc,cde->abde", (-2, -5, 6), (6, 2, 3)),
    "einsum_merge_heads": einsum_dense("abcd,cde->abe", (-2, -5, 2, 3), (2, 3, 6)),
    "einsum_vector": einsum_dense("c,dce->ed", (6,), (2, 6, 3)),
    "lstm_cells": (
        lambda x, s: [
            *raw.LSTMBlockCell(x=x[0], cs_prev=s, h_prev=-s, **lstm_weights(), cell_clip=0.5),
            raw.BlockLSTM(
                seq_len_max=2, x=x, cs_prev=s, h_prev=-s, **lstm_weights(), use_peephole=True
            ).h,
            raw.BlockLSTMV2(seq_len_max=3, x=x, cs_prev=s, h_prev=-s, **lstm_weights()).cs,
        ],
        floats(3, -2, 4),
        floats(-2, 3),
    ),
    "gru_cell": (
        lambda x, s: raw.GRUBlockCell(
            x=x, h_prev=s, w_ru=weights(7, 6), w_c=weights(7, 3), b_ru=weights(6), b_c=weights(3)
        ),
        floats(-2, 4),
        floats(-2, 3),
    ),
    "bands": (
        lambda x, n: (
            [linalg.band_part(x, *b) for b in ((-1, 0), (0, -1), (1, 2), (-1, -1), (n, n - 2))]
            + [linalg.band_part(x > 0, 0, 1)]
        ),
        floats(-2, -4, -6),
        ints(hi=3),
    ),
    "diagonals": (
        lambda x: [
            linalg.diag(x),
            linalg.diag(x, k=-2, padding_value=3),
            linalg.diag(x, k=1, num_rows=6, num_cols=9),
            linalg.tensor_diag(x),
            tf.eye(tf.shape(x)[0]),
        ],
        ROWS,
    ),
    "diagonal_parts": (
        lambda x: (
            [linalg.diag_part(x, k=k) for k in (0, 3, -1)]
            + [
                linalg.set_diag(x, x[:, 0, :4]),
                linalg.set_diag(x, x[:, 0, :3], k=3),
                linalg.trace(x),
                linalg.tensor_diag_part(x[0, :, :4]),
            ]
        ),
        CUBE,
    ),
    "linear_algebra": (
        lambda x, y: [
            linalg.inv(x),
            linalg.det(x),
            *linalg.slogdet(x),
            linalg.cholesky(tf.matmul(x, x, transpose_b=True) + tf.eye(4)),
            linalg.solve(x, y, adjoint=True),
            linalg.triangular_solve(x + 3 * tf.eye(4), y, adjoint=True),
            linalg.cross(x[..., :3], y[..., :3]),
        ],
        SQUARES,
        CUBE,
    ),
}
