"""Programs of integers, masks, indices and steps, in every type, whose results are exact."""

import numpy as np
import tensorflow as tf

from .grower import Grower

INTEGERS = ("int8", "uint8", "int16", "int32", "int32", "int64")
m, raw = tf.math, tf.raw_ops


class Exact(Grower):
    """Floats hold small multiples of a quarter, so that no order of summing rounds them."""

    def input_types(self):
        return [self.pick(*INTEGERS, "float32", "float32", "float16", "float64"), "float32"]

    def draw(self, shape, dtype):
        whole = self.numbers.integers(0 if dtype == "uint8" else -100, 100, shape)
        return np.asarray(whole / 4 if "float" in dtype else whole, dtype)

    def constant(self, x, *shape):
        return tf.constant(self.draw(shape, x.dtype.name))

    def tamed(self, x):
        """Keeps a float small and coarse. An integer may wrap around."""
        if x.dtype.is_integer:
            return x
        return tf.floor(tf.clip_by_value(tf.cast(x, tf.float32), -100, 100) * 4) / 4

    def bound(self, x, axis):
        size = tf.shape(x)[axis]
        computed = (self.number, -self.number, self.number - 2, size - self.number, size // 2)
        return self.pick(None, self.random.randint(-3, 3), self.pick(*computed))

    def indices(self, count, size):
        return (tf.constant(self.numbers.integers(0, 9, count), tf.int32) + self.number) % size

    def cast(self, x):
        to = self.pick(*INTEGERS, "float32", "float32")
        return self.tamed(tf.cast(x if x.dtype.is_integer else tf.abs(self.tamed(x)), to))

    def arithmetic(self, x):
        x = self.tamed(x)
        partners = [y for y in self.values[-4:] if (y.dtype, y.shape) == (x.dtype, x.shape)]
        y = self.pick(self.constant(x), self.constant(x, 1, 1), *map(self.tamed, partners))
        if self.pick(True, False, False):
            divisor = tf.constant(self.pick(2, 3, 7, 41), x.dtype)
            return self.pick(m.floordiv, m.floormod, tf.truncatemod)(x, divisor)
        operations = (tf.add, tf.subtract, tf.multiply, tf.maximum, tf.minimum)
        return self.tamed(self.pick(*operations, m.squared_difference)(x, y))

    def unary(self, x):
        return self.pick(tf.abs, tf.negative, tf.sign, tf.round, tf.nn.relu, tf.nn.relu6)(x)

    def choose(self, x):
        compare = self.pick(tf.less, tf.greater_equal, tf.equal, tf.not_equal)
        mask = compare(x, self.pick(self.constant(x), tf.reverse(x, [self.axis(x)])))
        return tf.where(mask, x, self.constant(x)) if self.pick(0, 1) else tf.cast(mask, tf.int32)

    def divide_then_step(self, x):
        divisor, axis = self.pick(41.0, 47.0, 255.0), self.axis(x)
        x = tf.cast(self.tamed(tf.cast(x, tf.float32)), tf.float32)
        ones = np.ones((x.shape[-1] or 1, 2), "float32")
        between = self.pick(
            lambda y: tf.reduce_sum(y, axis, True),
            lambda y: tf.reduce_mean(y, axis, True),
            lambda y: tf.cumsum(y, axis),
            lambda y: tf.tensordot(y, ones, 1) if x.shape[-1] else y,
        )
        step = self.pick(tf.floor, m.ceil, lambda y: tf.cast(y, tf.int32))
        y = between(x * divisor / divisor)
        return step(tf.where(m.is_nan(y), 7.0, y))  # The mean of nothing has no integer.

    def by_way_of_other_float(self, x):
        y = tf.cast(x, self.pick(tf.float16, tf.bfloat16, tf.float64))
        y = self.pick(lambda: y / self.pick(2, 3, 10), lambda: y * 0.375 + 1, lambda: y)()
        step = self.pick(tf.floor, m.ceil, tf.round, lambda z: tf.cast(z > 2, z.dtype))
        return self.tamed(step(y))

    def slice(self, x):
        axis = self.axis(x)
        step = self.pick(None, None, None, 2, -1)
        return self.on_axis(x, axis, slice(self.bound(x, axis), self.bound(x, axis), step))

    def index(self, x):
        axis = self.axis(x)
        return self.on_axis(x, axis, self.number % tf.shape(x)[axis])

    def gather(self, x):
        axis = self.axis(x)
        indices = tf.cast(self.indices(3, tf.shape(x)[axis]), self.pick(tf.int32, tf.int64))
        return tf.gather(x, indices, axis=axis)

    def scatter(self, x):
        x, rows = self.tamed(x), tf.shape(x)[0]
        updates = tf.gather(x, self.indices(2, rows))
        policy = self.pick("", "IGNORE")
        first = self.indices(1, rows + 2) - 1 if policy else self.indices(1, rows)
        places = tf.stack([first, first + 1 if policy else (first + 1) % rows])
        scatters = (raw.TensorScatterUpdate, raw.TensorScatterAdd, raw.TensorScatterSub)
        scatter = self.pick(*scatters, raw.TensorScatterMin, raw.TensorScatterMax)
        return scatter(tensor=x, indices=places, updates=updates, bad_indices_policy=policy)

    def segments(self, x):
        ids = (tf.range(tf.shape(x)[0]) * 2 + self.number) % 4 - 1
        kinds = (m.unsorted_segment_sum, m.unsorted_segment_max, m.unsorted_segment_min)
        return self.tamed(self.pick(*kinds)(self.tamed(x), ids, 3))

    def mask(self, x):
        axis = self.axis(x)
        others = [other for other in range(x.shape.rank) if other != axis]
        return tf.boolean_mask(x, tf.reduce_any(x > self.constant(x), others), axis)

    def reduce(self, x):
        reduction = self.pick(tf.reduce_sum, tf.reduce_max, tf.reduce_min, tf.reduce_mean)
        y = reduction(self.tamed(x), self.axis(x), self.pick(True, False))
        return y if y.dtype.is_integer else self.tamed(tf.where(m.is_finite(y), y, 7))

    def rank(self, x):
        axis = self.axis(x)
        return self.pick(
            lambda: tf.argmax(x, axis),
            lambda: tf.argmin(x, axis, tf.int32),
            lambda: tf.sort(x, axis),
            lambda: self.pick(*m.top_k(x, tf.minimum(self.number + 1, tf.shape(x)[-1]))),
        )()

    def scan(self, x):
        y = tf.cumsum(self.tamed(x), self.axis(x), self.pick(True, False), self.pick(True, False))
        return self.tamed(y)

    def one_hot(self, x):
        return tf.one_hot(x, 3, axis=self.axis(x), dtype=self.pick(tf.float32, tf.int32))

    def extend(self, x):
        axis = self.axis(x)
        amounts = [[0, 0]] * axis + [[self.number, 1]] + [[0, 0]] * (x.shape.rank - 1 - axis)
        return self.pick(
            lambda: tf.pad(x, amounts, constant_values=self.constant(x)),
            lambda: tf.concat([x, tf.zeros_like(x)], axis),
            lambda: tf.roll(x, self.pick(1, self.number), axis),
            lambda: tf.tile(x, [self.number + 1] + [1] * (x.shape.rank - 1)),
        )()

    def multiply(self, x):
        return self.tamed(tf.matmul(self.tamed(x), self.tamed(x), transpose_b=True))

    def steps(self):
        steps = [self.regroup, self.unit_axis, self.permute, self.select, self.repeat, self.extend]
        steps += [self.unary, self.choose, self.divide_then_step, self.by_way_of_other_float]
        steps += [self.index, self.gather, self.scatter, self.segments, self.mask, self.rank]
        steps += [self.scan, self.one_hot, self.multiply]
        return steps + [self.cast, self.arithmetic, self.slice, self.reduce] * 2

    def grow(self):
        self.values.reverse()
        return super().grow()
