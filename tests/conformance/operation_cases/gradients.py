"""The gradients of layers, by their inputs and by their weights."""

import tensorflow as tf

from .common import CUBE, IMAGE, POSITIVE, ROWS, VOLUME, floats, image, m, nn, raw, weights


def slopes(*functions):
    """The gradient of each function, weighed unevenly, by each input."""

    def case(*inputs):
        found = []
        for function in functions:
            with tf.GradientTape() as tape:
                tape.watch(inputs)
                loss = tf.reduce_sum(tf.sin(function(*inputs) + 0.3))
            found += map(tf.convert_to_tensor, tape.gradient(loss, inputs))
        return found

    return case


def batch_norm(training):
    def function(x, scale, offset):
        statistics = [] if training else [weights(4), weights(4) + 1.5]
        return tf.compat.v1.nn.fused_batch_norm(
            x, scale, offset, *statistics, is_training=training
        )[0]

    return function


def pooled_by_inputs(x):
    return raw.MaxPoolV2(input=x, ksize=[1, 2, 2, 1], strides=[1, 1, 2, 1], padding="SAME")


CASES = {
    "activation_gradients": (
        slopes(
            nn.relu,
            nn.relu6,
            nn.leaky_relu,
            nn.elu,
            nn.selu,
            nn.softplus,
            nn.softsign,
            nn.sigmoid,
            nn.tanh,
            nn.softmax,
            nn.gelu,
        ),
        floats(-3, 6, lo=-7, hi=7),
    ),
    "root_gradients": (slopes(m.sqrt, m.rsqrt, m.reciprocal), POSITIVE),
    "broadcast_gradients": (
        slopes(lambda a, b: a * b, lambda a, b: m.reduce_mean(a - b, 0)),
        ROWS,
        ROWS,
    ),
    "stretched_gradients": (slopes(lambda a, b: a * b), ROWS, floats(-1, 6)),
    "dense_gradients": (
        slopes(lambda x, w, b: nn.bias_add(x @ w, b)),
        ROWS,
        floats(6, 4),
        floats(4),
    ),
    "slice_gradients": (
        slopes(
            lambda x: x[:, 1::2, -1],
            lambda x: tf.concat([x, x[:, :2] * 2], 1),
            lambda x: tf.pad(x, [[0, 0], [1, 2], [2, 0]], "REFLECT"),
            lambda x: tf.tile(x, [1, 2, 1]),
            lambda x: tf.gather(x, [0, 0, 1]),
        ),
        CUBE,
    ),
    "convolution_gradients": (
        slopes(
            lambda x, w: nn.conv2d(x, w, 2, "SAME"),
            lambda x, w: nn.conv2d(x, w, [2, 1], "VALID"),
            lambda x, w: nn.conv2d(x, w, 1, [[0, 0], [1, 0], [2, 1], [0, 0]]),
            lambda x, w: nn.depthwise_conv2d(x, w, [1, 2, 2, 1], "SAME"),
        ),
        IMAGE,
        floats(3, 2, 4, 2),
    ),
    "volume_gradients": (
        slopes(
            lambda x, w: nn.avg_pool3d(
                nn.max_pool3d(nn.conv3d(x, w, [1] * 5, "SAME"), 2, 1, "SAME"), 2, 2, "SAME"
            )
        ),
        VOLUME,
        floats(2, 2, 1, 2, 3, lo=-0.3, hi=0.3),
    ),
    "gradient_of_a_tile_with_five_axes": (slopes(lambda x: tf.tile(x, [1, 2, 1, 3, 1])), VOLUME),
    "pooling_gradients": (
        slopes(
            lambda x: nn.max_pool2d(x, 2, 2, "VALID"),
            lambda x: nn.max_pool2d(nn.relu(x), 3, 2, "SAME"),
            pooled_by_inputs,
            lambda x: nn.avg_pool2d(x, 3, 2, "SAME"),
            lambda x: nn.avg_pool2d(x, [2, 3], 2, "VALID"),
        ),
        IMAGE,
    ),
    "resize_gradients": (
        slopes(lambda x: image.resize(x, [13, 5]), lambda x: image.resize(x, [18, 11], "nearest")),
        IMAGE,
    ),
    "batch_norm_gradients": (
        slopes(batch_norm(True), batch_norm(False)),
        IMAGE,
        floats(4),
        floats(4),
    ),
}
