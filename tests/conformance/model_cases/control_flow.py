"""Branches, loops and lists, each in both generations of control flow."""

import tensorflow as tf

from .common import numbers, save, save_version1, spec, v1


def loop(count, step, *state, **options):
    """Runs `step(i, *state)` for i below `count`, and gives the state."""

    def body(i, *values):
        return (i + 1, *step(i, *values))

    return tf.while_loop(lambda i, *_: i < count, body, (0, *state), **options)[1:]


def rounds(x):
    """From 0 to 3, depending on the data."""
    return tf.cast(tf.abs(x[0, 0]) * 4, tf.int32)


def nested_branches(x, w):
    def inner():
        return tf.cond(x[0, 1] > 0, lambda: (x @ w, 1), lambda: (x * 2, 2))

    return tf.cond(x[0, 0] > 0, inner, lambda: (-x, 3))


def branches_that_pass_on(x, w):
    return tf.cond(x[0, 0] > 0, lambda: (x, x, tf.identity(w)), lambda: (x, x + 1, tf.ones([4, 4])))


def branches_of_other_shapes(x, w):
    return tf.cond(x[0, 0] > 0, lambda: x[:, :2], lambda: tf.concat([x @ w, x], 0)) + 1


def branches_without_arguments(x, w):
    return x * tf.cond(x[0, 0] > 0, lambda: 2.0, lambda: 3.0)


def cases(x, w):
    chosen = tf.switch_case(rounds(x) - 1, [lambda: x @ w, lambda: x * x], lambda: -x)
    tests = [(x[0, 1] > 0.3, lambda: chosen + 1), (x[0, 1] < -0.3, lambda: chosen - 1)]
    return tf.case(tests, lambda: chosen)


def nested_loops(x, w):
    def outer(i, h):
        return loop(i + 1, lambda j, g: [tf.tanh(g @ w) + tf.cast(j, tf.float32) * x], h)

    return loop(3, outer, x), loop(rounds(x), outer, x)


def loop_in_branch(x, w):
    def step(_, h):
        return [tf.cond(tf.reduce_sum(h) > 0, lambda: h @ w, lambda: h + 0.5)]

    return tf.cond(x[0, 1] > -0.5, lambda: loop(rounds(x), step, x)[0], lambda: x * x)


def state_that_swaps(x, w):
    return loop(rounds(x) + 1, lambda _, a, b, c, d: (b, a, a, x), x, x @ w, -x, x * x)


def state_that_repeats(x, w):
    def step(_, a, b, c):
        h = tf.tanh((a + b) @ w + c)
        return h, h, tf.ones_like(c)

    return loop(3, step, x, x * 2, x * 3)


def state_that_grows(x, w):
    def step(_, h):
        return [tf.concat([h, h[-1:] @ w], 0)]

    invariants = (tf.TensorShape([]), tf.TensorShape([None, 4]))
    return loop(rounds(x), step, x, shape_invariants=invariants)


def bounded_loop(x, w):
    def goes_on(h):
        return tf.reduce_max(tf.abs(h)) > 0.1

    return tf.while_loop(goes_on, lambda h: [h @ w], [x], maximum_iterations=3)


def maps_and_folds(x, w):
    rows = x @ w
    return [
        tf.map_fn(lambda row: tf.map_fn(lambda item: item * row, row), rows),
        tf.map_fn(lambda pair: (pair[1], pair[0] * 2), (x, rows)),
        tf.map_fn(tf.argmax, x, fn_output_signature=tf.int64),
        tf.map_fn(lambda row: row > 0, x, fn_output_signature=tf.bool),
        tf.scan(lambda total, row: total * 0.5 + row, rows, reverse=True),
        tf.scan(lambda total, row: total + tf.reduce_sum(row), x, 1.0),
        tf.foldl(lambda total, row: total * row + 1, rows),
        tf.foldr(lambda total, row: total * row + 1, rows),
    ]


def array_that_grows(x, w):
    def step(i, h, rows):
        return h @ w, rows.write(i, h)

    rows = loop(rounds(x) + 1, step, x, tf.TensorArray(tf.float32, 0, dynamic_size=True))[1]
    return rows.stack(), rows.size()


def array_operations(x, w):
    def array(size):
        return tf.TensorArray(tf.float32, size, clear_after_read=False)

    columns = array(4).unstack(tf.transpose(x))
    return [
        columns.read(rounds(x)),
        columns.gather([3, 1]),
        array(2).write(1, x).write(0, x @ w).concat(),
        array(4).scatter([2, 0, 3, 1], tf.transpose(x)).stack(),
        array(2).split(tf.transpose(x), [2, 2]).read(1),
    ]


def array_scattered_by_data(x, w):
    order = tf.argsort(x[0])
    return tf.TensorArray(tf.float32, 4).scatter(order, tf.transpose(x @ w)).stack()


def array_written_in_branch(x, w):
    def step(i, rows):
        return [tf.cond(x[0, i] > 0, lambda: rows.write(i, x @ w), lambda: rows.write(i, -x))]

    return loop(4, step, tf.TensorArray(tf.float32, 4))[0].stack()


def array_that_is_read_back(x, w):
    def step(i, rows):
        return [rows.write(i + 1, tf.tanh(rows.read(i) @ w))]

    first = tf.TensorArray(tf.float32, 4, clear_after_read=False).write(0, x)
    return loop(3, step, first)[0].stack()


def array_of_uneven_elements(x, w):
    def step(i, rows):
        return [rows.write(i, (tf.transpose(w))[: i + 1] * x[0])]

    first = tf.TensorArray(tf.float32, 3, infer_shape=False, clear_after_read=False)
    [rows] = loop(3, step, first)
    return rows.concat(), rows.read(rounds(x) % 3), rows.gather([1])


def greedy_decoder(x, w):
    def step(i, token, _done, tokens):
        token = tf.argmax(tf.gather(w, token) + x, -1, tf.int32)
        return i + 1, token, tf.reduce_all(tf.equal(token, 0)), tokens.write(i, token)

    first = (0, tf.ones(tf.shape(x)[:1], tf.int32), False, tf.TensorArray(tf.int32, 0, True))
    last = tf.while_loop(lambda i, _t, done, _a: (i < 5) & ~done, step, first)
    return tf.transpose(last[3].stack())


def gradient_of_loop(x, w):
    """The forward loop keeps its values on stacks."""
    [h] = loop(rounds(x) + 1, lambda _, h: [tf.sin(h @ w)], x)
    return tf.gradients(h, x, x)


def state_that_starts_empty(x, w):
    invariants = (tf.TensorShape([]), tf.TensorShape([None, 4]))
    first = tf.zeros([0, 4])
    return loop(3, lambda _, h: [tf.concat([h, x[:1]], 0)], first, shape_invariants=invariants)


def branches_that_repeat_or_measure(x, w):
    def measured():
        return x @ w, x @ w, tf.shape(x)

    size = tf.cond(x[0, 1] > 0, lambda: tf.size(x) * 2, lambda: tf.shape(x)[0] + 1)
    return size, tf.cond(x[0, 0] > 0, measured, lambda: (-x, -x, tf.shape(x) + 1))


def in_version2(function, shape):
    def export(path):
        w = tf.Variable(numbers(4, 4))
        save(path, lambda x: tf.nest.flatten(function(x, w)), spec(*shape), tracked=w)

    return export


def in_version1(function, shape):
    def build(x):
        return function(x, v1.Variable(numbers(4, 4), use_resource=False))

    return lambda path: save_version1(path, build, spec(*shape))


FUNCTIONS = [
    nested_branches,
    branches_that_pass_on,
    branches_of_other_shapes,
    branches_without_arguments,
    cases,
    nested_loops,
    loop_in_branch,
    state_that_swaps,
    state_that_repeats,
    state_that_grows,
    bounded_loop,
    maps_and_folds,
    array_that_grows,
    array_operations,
    array_scattered_by_data,
    array_written_in_branch,
    array_that_is_read_back,
    array_of_uneven_elements,
    greedy_decoder,
    gradient_of_loop,
    state_that_starts_empty,
    branches_that_repeat_or_measure,
]
CASES = {
    f"{function.__name__}_{generation}": wrap(function, (None, 4))
    for function in FUNCTIONS
    for generation, wrap in (("tf1", in_version1), ("tf2", in_version2))
}
