"""Seeded programs of branches and loops, whose values are passed on, repeated and resized."""

import random

import tensorflow as tf

from .common import numbers, save, save_version1, spec, v1

STATE_SHAPE = tf.TensorShape([None, 3])


class Program:
    """Every value is a float32 matrix of three columns."""

    def __init__(self, seed, weights, variable):
        self.choices = random.Random(seed)
        self.weights = weights
        self.variable = variable

    def block(self, values, count, depth):
        values = list(values)
        for _ in range(self.choices.randint(0, 3) + (depth == 0) * 2):
            makers = [self.arithmetic] * 2 + [self.branch, self.loop, self.collect] * (depth < 2)
            values += self.choices.choice(makers)(values, depth + 1)
        return self.choices.choices(values, range(1, len(values) + 1), k=count)

    def number(self, values):
        """From 0 to 2, depending on the data."""
        return tf.cast(tf.abs(tf.reduce_sum(self.choices.choice(values))) * 7 + 0.37, tf.int32) % 3

    def arithmetic(self, values, _depth):
        a, b = self.choices.choices(values, k=2)
        formulas = [
            lambda: tf.tanh(a @ self.weights),
            lambda: a * 0.5 + tf.reduce_sum(b, 0) * 0.1,
            lambda: tf.concat([a, b[:1]], 0),
            lambda: tf.constant(numbers(self.choices.randint(0, 2), 3)),
            lambda: tf.fill(tf.shape(a), 0.3),
            lambda: tf.cast(tf.shape(a)[:1, None] + [[0, 1, 2]], tf.float32) * 0.1,
        ]
        if self.variable is not None:
            formulas.append(lambda: self.variable.assign(tf.sin(tf.reduce_sum(a, 0))) + b)
            formulas.append(lambda: a * self.variable)
        return [self.choices.choice(formulas)()]

    def branch(self, values, depth):
        count = self.choices.randint(1, 3)

        def side():
            return self.block(values, count, depth)

        return tf.nest.flatten(tf.cond(self.number(values) > 0, side, side))

    def trips(self, values):
        return self.choices.choice([self.number(values), self.choices.randint(0, 3)])

    def loop(self, values, depth):
        first = self.choices.choices(values, k=self.choices.randint(1, 3))
        trips = self.trips(values)

        def body(i, *state):
            return (i + 1, *self.block([*values, *state], len(state), depth))

        shapes = (tf.TensorShape([]), *[STATE_SHAPE] * len(first))
        return list(tf.while_loop(lambda i, *_: i < trips, body, (0, *first), shapes, 1)[1:])

    def collect(self, values, depth):
        trips = self.trips(values) + 1
        grows = self.choices.random() < 0.5
        rows = tf.TensorArray(tf.float32, 0 if grows else trips, grows, False, infer_shape=False)

        def body(i, h, rows):
            h, row = self.block([*values, h], 2, depth)
            return i + 1, h, rows.write(i, row)

        first = (0, self.choices.choice(values), rows)
        shapes = (tf.TensorShape([]), STATE_SHAPE, tf.TensorShape(None))
        _, h, rows = tf.while_loop(lambda i, *_: i < trips, body, first, shapes, 1)
        taken = self.choices.choice([rows.concat, lambda: rows.read(trips - 1)])()
        return [h, tf.ensure_shape(taken, STATE_SHAPE)]


def program(seed):
    def run(x, weights, variable=None):
        """With a row more, since LiteRT's Python interface cannot return an empty constant."""
        results = Program(seed, weights, variable).block([x], 4, 0)
        return [tf.concat([result, x[:1]], 0) for result in results]

    def export(path):
        shape = spec([2, None][seed % 2], 3)
        if seed % 3 == 0:
            save_version1(path, lambda x: run(x, v1.Variable(numbers(3, 3))), shape)
        else:
            variables = [tf.Variable(numbers(3, 3)), tf.Variable(numbers(3))][: seed % 3]
            save(path, lambda x: run(x, *variables), shape, tracked=variables)

    return export


CASES = {f"seed_{seed}": program(seed) for seed in range(12)}
