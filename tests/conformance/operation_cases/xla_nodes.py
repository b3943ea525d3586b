"""XLA's operations as nodes of their own, which only XLA runs on a CPU."""

import numpy as np
import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla
from tensorflow.compiler.xla import xla_data_pb2

from .common import floats, ints, m, nchw, nn, weights


def convolution_numbers(batch, feature, spatial):
    return xla_data_pb2.ConvolutionDimensionNumbers(
        input_batch_dimension=batch,
        input_feature_dimension=feature,
        input_spatial_dimensions=spatial,
        kernel_input_feature_dimension=2,
        kernel_output_feature_dimension=3,
        kernel_spatial_dimensions=[0, 1],
        output_batch_dimension=batch,
        output_feature_dimension=feature,
        output_spatial_dimensions=spatial,
    )


def of_scalars(function, *dtypes):
    specs = [tf.TensorSpec([], dtype) for dtype in dtypes or [tf.float32] * 2]
    return tf.function(function, autograph=False).get_concrete_function(*specs)


def first_largest(a, i, b, j):
    wins = (a > b) | (tf.equal(a, b) & (i < j))
    return tf.where(wins, a, b), tf.where(wins, i, j)


def windows(x):
    add, largest = of_scalars(lambda a, b: a + b), of_scalars(lambda a, b: tf.maximum(a, b))
    pooled = xla.reduce_window(x, -np.inf, largest, [1, 2, 3, 1], [1, 2, 2, 1])
    stays = of_scalars(lambda a, b: a >= b)
    return [
        pooled,
        xla.reduce_window(x, 0.0, add, [1, 3, 2, 1], padding=[[0, 0], [1, 1], [0, 1], [0, 0]]),
        xla.select_and_scatter(
            x, [1, 2, 3, 1], [1, 2, 2, 1], [[0, 0]] * 4, pooled, 0.0, stays, add
        ),
    ]


def reductions(x):
    places = np.broadcast_to(np.arange(5, dtype="int32"), (3, 5))
    finder = of_scalars(first_largest, *[tf.float32, tf.int32] * 2)
    later = of_scalars(lambda a, b, i, j: a > b, tf.float32, tf.float32, tf.int32, tf.int32)
    return [
        xla.reduce(x, 1.0, [0], of_scalars(lambda a, b: a * b)),
        *xla.variadic_reduce([x, places], [-np.inf, 0], [1], finder),
        xla.sort(x),
        *xla.key_value_sort(x, places),
        *xla.variadic_sort([x, places], 1, later, True),
    ]


def indexing(x, i):
    gather = xla_data_pb2.GatherDimensionNumbers(
        offset_dims=[1], collapsed_slice_dims=[0], start_index_map=[0, 1], index_vector_dim=1
    )
    scatter = xla_data_pb2.ScatterDimensionNumbers(
        update_window_dims=[1],
        inserted_window_dims=[0],
        scatter_dims_to_operand_dims=[0, 1],
        index_vector_dim=1,
    )
    rows = xla.gather(x, i, gather, [1, 3])
    return [
        rows,
        xla.scatter(x, i, rows, of_scalars(lambda a, b: a + b), scatter),
        xla.pad(x, 2.0, [1, -1], [-2, 2], [1, 0]),
        xla.einsum(x, x, "ab,cb->ac"),
        xla.add(x, x[:, 0], broadcast_dims=[0]),
    ]


CASES = {
    "xla_windows": (windows, floats(2, 6, 7, 3)),
    "xla_reductions": (reductions, floats(3, 5)),
    "xla_indexing": (indexing, floats(5, 6), ints(7, 2, lo=-2, hi=6)),
    "xla_convolution": (
        lambda x: [
            xla.conv(
                x,
                weights(3, 2, 4, 2),
                [2, 1],
                [[1, 0], [2, 1]],
                [1, 2],
                [1, 2],
                convolution_numbers(0, 3, [1, 2]),
                use_v2=True,
            ),
            xla.conv(
                nchw(x),
                weights(3, 3, 1, 4),
                [1, 1],
                [[1, 1], [1, 1]],
                [1, 1],
                [1, 1],
                convolution_numbers(0, 1, [2, 3]),
                4,
            ),
        ],
        floats(2, 9, 8, 4),
    ),
    "xla_dot": (
        lambda x, y: xla.dot_general(
            x,
            y,
            xla_data_pb2.DotDimensionNumbers(
                lhs_contracting_dimensions=[2],
                rhs_contracting_dimensions=[0],
                lhs_batch_dimensions=[1],
                rhs_batch_dimensions=[2],
            ),
            use_v2=True,
        ),
        floats(2, 3, 4),
        floats(4, 5, 3),
    ),
    "xla_slices": (
        lambda x, i: [
            xla.dynamic_slice(x, i, [2, 3]),
            xla.dynamic_update_slice(x, x[:2, :2] * 2, i),
        ],
        floats(4, 6),
        ints(2, hi=6),
    ),
    "channels_first_layers": (
        lambda x: [
            nn.conv2d(x, weights(3, 3, 4, 2), [2, 1], "SAME", "NCHW"),
            nn.depthwise_conv2d(x, weights(3, 3, 4, 2), [1, 1, 2, 2], "VALID", "NCHW"),
            nn.conv2d_transpose(x, weights(3, 3, 2, 4), [2, 2, 12, 16], 2, data_format="NCHW"),
            nn.max_pool2d(x, [2, 3], 2, "SAME", "NCHW"),
            nn.avg_pool2d(x, 2, [1, 2], "VALID", "NCHW"),
            nn.space_to_depth(x, 2, data_format="NCHW"),
            nn.depth_to_space(x, 2, data_format="NCHW"),
        ],
        floats(2, 4, 6, 8),
    ),
    "channels_first_volumes": (
        lambda x: [
            nn.conv3d(x, weights(2, 2, 2, 2, 4), [1, 1, 1, 2, 1], "SAME", "NCDHW"),
            nn.max_pool3d(x, 2, 2, "SAME", "NCDHW"),
        ],
        floats(2, 4, 3, 5, 4),
    ),
    "transposed_variants": (
        lambda x: [
            nn.conv2d_transpose(x, weights(3, 3, 2, 4), [2, 9, 8, 2], 1, dilations=2),
            nn.conv2d_transpose(x, weights(3, 3, 3, 4), [2, 18, 16, 6], 2),
        ],
        floats(2, 9, 8, 4),
    ),
    "approximate_top_k": (
        lambda x: [*m.approx_max_k(x, 2), *m.approx_min_k(x, 2, 1)],
        floats(2, 4, 6),
    ),
}
