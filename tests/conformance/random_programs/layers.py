"""Programs of float32 layers, thick with what the rewrites look for and with its near misses."""

import numpy as np
import tensorflow as tf

from .grower import Grower


class Layers(Grower):
    """Every step is continuous, so that rounding stays small."""

    def input_types(self):
        return ["float32"]

    def draw(self, shape, dtype):
        return self.numbers.uniform(-1, 1, shape).astype(dtype)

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

    def pad(self, x):
        amounts = [[self.pick(0, 0, 1), self.pick(0, 0, 1)] for _ in x.shape]
        return tf.pad(x, amounts, constant_values=self.pick(0.0, 0.0, 0.5))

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

    def flatten(self, x):
        if None in x.shape[1:]:
            return None
        return self.dense(tf.reshape(x, [-1, np.prod(x.shape[1:], dtype=int)]))

    def crop(self, x):
        """By computed bounds that leave an element at least."""
        axis = self.axis(x)
        begin = self.number % tf.shape(x)[axis]
        return self.on_axis(x, axis, slice(begin, self.pick(None, begin + 2)))

    def scan(self, x):
        scan = self.pick(tf.cumsum, tf.math.cumprod)
        return scan(tf.tanh(x), self.axis(x), self.pick(True, False), self.pick(True, False))

    def steps(self):
        steps = [self.activate, self.combine, self.regroup, self.unit_axis, self.permute, self.pad]
        steps += [self.select, self.repeat, self.reduce, self.dense, self.multiply, self.flatten]
        return steps + [self.crop, self.scan] + [self.with_constant, self.convolve] * 3
