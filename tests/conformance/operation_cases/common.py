"""What the cases are made of. A case is a function followed by its inputs."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf

m, nn, raw, image, linalg, signal = tf.math, tf.nn, tf.raw_ops, tf.image, tf.linalg, tf.signal
v1 = tf.compat.v1


@dataclass
class Input:
    """A negative size is unknown to the model, and fed with its magnitude."""

    shape: tuple
    lo: float
    hi: float
    dtype: str
    has_rank: bool = True

    def declared_shape(self):
        return [None if size < 0 else size for size in self.shape] if self.has_rank else None

    def draw(self, rng):
        shape = [abs(size) for size in self.shape]
        if "int" in self.dtype:
            return np.asarray(rng.integers(self.lo, self.hi, shape), self.dtype)
        x = rng.uniform(self.lo, self.hi, shape)
        if "complex" in self.dtype:
            x = x + 1j * rng.uniform(self.lo, self.hi, shape)
        return np.asarray(x, self.dtype)


def floats(*shape, lo=-1.0, hi=1.0, dtype="float32", has_rank=True):
    return Input(shape, lo, hi, dtype, has_rank)


def ints(*shape, lo=0, hi=10, dtype="int32"):
    return Input(shape, lo, hi, dtype)


def weights(*shape):
    return np.random.default_rng(sum(shape)).uniform(-1, 1, shape).astype("float32")


def each(*functions):
    return lambda *inputs: [function(*inputs) for function in functions]


def nchw(x):
    return tf.transpose(x, [0, x.shape.rank - 1, *range(1, x.shape.rank - 1)])


ROWS, CUBE, SQUARES = floats(-3, 6), floats(-2, 4, 6), floats(-2, 4, 4)
IMAGE, ANY_IMAGE, VOLUME = floats(-2, 9, 8, 4), floats(-2, -9, -8, 4), floats(-2, 5, 6, 7, 2)
RGB, POSITIVE = floats(-2, 5, 6, 3, lo=0), floats(-3, 6, lo=0.1, hi=4)
WIDE, SIGNED = floats(-3, 16, lo=-30, hi=30), ints(-3, 6, lo=-50, hi=50)
BITS = ints(-3, 6, lo=-(2**31), hi=2**31 - 1)
