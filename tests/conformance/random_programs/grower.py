"""What all kinds of random programs share: their inputs, their growth, and steps that only move."""

import random

import numpy as np
import tensorflow as tf


class Grower:
    """Each step takes a tensor and gives another, or None where it does not fit.

    A kind of program adds input_types(), draw(shape, dtype) and steps().
    """

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        sizes = self.random.choices(range(1, 8), k=self.pick(1, 2, 2, 3, 3, 4, 4))
        unknown = self.pick([], [0], [0], [0, 1], [1], [1, 2])
        self.shape = [None if axis in unknown else n for axis, n in enumerate(sizes)]
        declare = tf.compat.v1.placeholder
        self.inputs = {
            f"x{index}": declare(dtype, self.shape, f"x{index}")
            for index, dtype in enumerate(self.input_types())
        }
        self.values = list(self.inputs.values())
        self.number = self.inputs["k"] = declare("int32", [], "k")
        self.story = [f"{x.dtype.name}{self.shape}" for x in self.values]

    def sample(self, size):
        """Inputs with this for each unknown size."""
        shape = [n or size for n in self.shape]
        drawn = {name: self.draw(shape, x.dtype.name) for name, x in self.inputs.items()}
        return drawn | {"k": np.asarray(self.numbers.integers(0, 4), "int32")}

    def grow(self):
        """Returns the outputs."""
        for _ in range(self.random.randint(3, 14)):
            step, x = self.pick(*self.steps()), self.pick(*self.values[-1:] * 6, *self.values[-3:])
            try:
                y = step(x)
            except (TypeError, ValueError):  # TensorFlow takes no such type or shape.
                continue
            fits = y is not None and 1 <= (y.shape.rank or 0) <= 6
            if fits and np.prod([n or 6 for n in y.shape]) < 5000:
                self.values.append(y)
                self.story.append(f"{step.__name__}: {y.op.type} {y.dtype.name}{list(y.shape)}")
        return {"y0": tf.identity(self.values[-1]), "y1": tf.identity(self.pick(*self.values))}

    def pick(self, *choices):
        return self.random.choice(choices)

    def axis(self, x):
        return self.random.randrange(x.shape.rank)

    def on_axis(self, x, axis, entry):
        """Indexes one axis, counted from either end."""
        ahead, behind = [slice(None)] * axis, [slice(None)] * (x.shape.rank - 1 - axis)
        return x[tuple(self.pick([*ahead, entry], [..., entry, *behind]))]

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

    def select(self, x):
        ranges = (slice(None), slice(None), slice(None, None, -1), slice(None, None, 2), -1, None)
        entries = [self.pick(*ranges) for _ in range(self.axis(x) + 1)]
        return x[tuple(self.pick(entries, [..., *entries]))]

    def repeat(self, x):
        axis = self.axis(x)
        return self.pick(tf.repeat(x, 2, axis), tf.reverse(x, list({axis, self.axis(x)})))
