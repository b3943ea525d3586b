"""Seeded random graphs of TensorFlow operations give TensorFlow's numbers in LiteRT.

They are thick with what the rewrites look for, and with its near misses.
"""

import random

import numpy as np
import pytest
import tensorflow as tf
from harness import assert_close, export_function, random_samples, run_litert, run_tensorflow

GRAPHS_IN_A_MODEL = 12
STEPS = 14


class Grower:
    """Each step takes a tensor and gives another, or None where it does not fit."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.values = []

    def pick(self, *choices):
        return self.random.choice(choices)

    def axis(self, x):
        return self.random.randrange(x.shape.rank)

    def weights(self, *shape, low=-1.0, high=1.0):
        return tf.constant(self.numbers.uniform(low, high, shape), tf.float32)

    def activate(self, x):
        return self.pick(
            tf.nn.relu,
            tf.nn.relu6,
            tf.nn.gelu,
            tf.nn.swish,
            tf.nn.softmax,
            tf.negative,
            tf.math.erf,
            lambda x: tf.nn.gelu(x, approximate=True),
            lambda x: x * tf.nn.relu6(x + 3) / 6,
            lambda x: tf.clip_by_value(x, self.pick(-1.0, -0.3, 0.0), 1.0),
            lambda x: tf.nn.relu(x) - self.weights(x.shape[-1] or 1) * tf.nn.relu(-x),
            lambda x: tf.math.l2_normalize(tf.exp(tf.tanh(x)), self.axis(x)),
        )(x)

    def with_constant(self, x):
        sizes = [1, *x.shape][self.random.randint(0, x.shape.rank + 1) :]
        constant = self.weights(*(self.pick(n or 1, n or 1, 1) for n in sizes), low=0.4, high=1.6)
        return self.pick(tf.add, tf.multiply, tf.subtract, tf.divide, tf.minimum)(x, constant)

    def combine(self, x):
        y = self.random.choice(self.values[-5:])
        if x.shape.as_list() != y.shape.as_list() or None in x.shape[1:] or None in x.shape[:1]:
            y = tf.reduce_mean(x, self.axis(x), keepdims=True)
        elif self.pick(True, False):
            return self.pick(tf.concat, tf.stack)([x, y], self.axis(x))
        return self.pick(
            tf.add,
            tf.multiply,
            tf.math.squared_difference,
            lambda x, y: tf.where(x > y, x, y),
            lambda x, y: tf.atan2(x, tf.abs(y) + 1),
        )(x, y)

    def regroup(self, x):
        sizes, axis = tf.unstack(tf.shape(x)), self.axis(x)
        if x.shape[axis] and x.shape[axis] % 2 == 0:
            sizes[axis : axis + 1] = [x.shape[axis] // 2, 2]
        elif axis > 0:
            sizes[axis - 1 : axis + 1] = [sizes[axis - 1] * sizes[axis]]
        return tf.reshape(x, sizes)

    def unit_axis(self, x):
        axis = self.axis(x)
        return tf.squeeze(x, axis) if x.shape[axis] == 1 else tf.expand_dims(x, axis)

    def permute(self, x):
        return tf.transpose(x, self.random.sample(range(x.shape.rank), x.shape.rank))

    def pad(self, x):
        amounts = [[self.pick(0, 0, 1), self.pick(0, 0, 1)] for _ in x.shape]
        return tf.pad(x, amounts, constant_values=self.pick(0.0, 0.0, 0.5))

    def select(self, x):
        ranges = (slice(None), slice(None), slice(None, None, -1), slice(None, None, 2), -1, None)
        entries = [self.pick(*ranges) for _ in range(self.axis(x) + 1)]
        return x[tuple(self.pick(entries, [..., *entries]))]

    def repeat(self, x):
        axis = self.axis(x)
        return self.pick(tf.repeat(x, 2, axis), tf.reverse(x, list({axis, self.axis(x)})))

    def reduce(self, x):
        reduction = self.pick(tf.reduce_mean, tf.reduce_sum, tf.reduce_max)
        return reduction(x, list({self.axis(x), self.axis(x)}), self.pick(True, False))

    def dense(self, x):
        if x.shape[-1] is None:
            return None
        return tf.tensordot(x, self.weights(x.shape[-1], self.pick(1, 3, 4)), 1)

    def multiply(self, x):
        left = self.pick(True, False)
        return tf.matmul(x, tf.tanh(x), left, not left) if x.shape.rank > 1 else None

    def convolve(self, x):
        if x.shape.rank not in (3, 4) or x.shape[-1] is None:
            return None
        padding, channels, spatial = self.pick("SAME", "VALID"), x.shape[-1], x.shape[1:-1]
        room = [3 if padding == "SAME" else min(n or 1, 3) for n in spatial]
        size = [self.random.randint(1, n) for n in room]
        stride = self.pick(1, 1, 2, 3)
        kind = self.pick("plain", "dilated", "depthwise", "transposed", "MAX", "AVG")
        if kind in ("MAX", "AVG"):
            pool = tf.nn.max_pool if kind == "MAX" else tf.nn.avg_pool
            return pool(x, size, stride, padding)
        if kind == "depthwise" and len(size) == 2:
            kernel = self.weights(*size, channels, self.pick(1, 2))
            return tf.nn.depthwise_conv2d(x, kernel, [1, stride, stride, 1], padding)
        if kind == "transposed" and len(size) == 2:
            shape = tf.shape(x)
            output = [shape[0], shape[1] * stride, shape[2] * stride, 2]
            kernel = self.weights(*self.pick(size, [stride, stride]), 2, channels)
            return tf.nn.conv2d_transpose(x, kernel, output, stride)
        kernel = self.weights(*size, channels, 3)
        if kind == "dilated":
            return tf.nn.convolution(x, kernel, padding="SAME", dilations=2)
        return tf.nn.convolution(x, kernel, stride, padding)

    def grow(self, x):
        steps = [self.activate, self.combine, self.regroup, self.unit_axis, self.permute, self.pad]
        steps += [self.select, self.repeat, self.reduce, self.dense, self.multiply]
        steps += [self.with_constant, self.convolve] * 3
        self.values = [x]
        for _ in range(STEPS):
            y = self.pick(*steps)(self.pick(*[self.values[-1]] * 6, *self.values[-3:]))
            fits = y is not None and 1 <= (y.shape.rank or 0) <= 6
            if fits and np.prod([n or 6 for n in y.shape]) < 5000:
                self.values.append(y)
        return self.values[-1], self.pick(*self.values)


def check_random_model(flatlite, folder, seed):
    sizes = random.Random(seed).choices(range(1, 8), k=3)
    shape = [[2, *sizes], [None, *sizes], [None, None, *sizes[1:]], [None, *sizes[:2]]][seed % 4]

    def serve(x):
        grower = Grower(seed)
        results = [y for _ in range(GRAPHS_IN_A_MODEL) for y in grower.grow(x)]
        return {f"y{index}": y for index, y in enumerate(results)}

    model = export_function(folder / "model", serve, x=tf.TensorSpec(shape))
    samples = [random_samples(1, seed, x=[n or size for n in shape])[0] for size in (1, 3, 4)]
    expected = run_tensorflow(model, samples)
    file = flatlite.convert(model)
    assert_close(run_litert(file, samples), expected)
    older = tf.lite.Interpreter(str(file)).get_signature_runner()
    assert_close([older(**sample) for sample in samples], expected)


@pytest.mark.parametrize("seed", range(4))
def test_random_graphs_keep_their_numbers(flatlite, tmp_path, seed):
    check_random_model(flatlite, tmp_path, seed)
