"""Variables that signatures write, lookup tables, and spectra that are carried in parts."""

import tensorflow as tf

from .common import numbers, save, save_signatures, save_version1, spec, v1
from .control_flow import loop, rounds


def reads_between_writes(path):
    total, calls = tf.Variable(numbers(4)), tf.Variable(5, dtype=tf.int64)
    is_first = tf.Variable(True)

    def serve(x):
        before, was_first = total.read_value(), is_first.read_value()
        total.assign_add(x)
        between = total.read_value()
        total.assign_sub(before * 0.5)
        is_first.assign(False)
        return before, between, total.read_value(), calls.assign_add(1).read_value(), was_first

    save(path, serve, spec(4), tracked=[total, calls, is_first])


def writes_in_control_flow(path):
    total, count = tf.Variable(numbers(1, 4)), tf.Variable(0)

    @tf.function
    def add(value):
        total.assign(total * 0.5 + value)

    def step(_, h):
        tf.cond(tf.reduce_sum(h) > 0, lambda: add(h), lambda: add(-h * h))
        count.assign_add(1)
        return [h - total]

    def serve(x):
        return loop(rounds(x), step, x)[0], total + 0, count + 0

    save(path, serve, spec(1, 4), tracked=[total, count])


def ring_buffer(path):
    rows, position = tf.Variable(numbers(3, 4)), tf.Variable(0)

    def serve(x):
        rows[position].assign(x)
        rows.scatter_add(tf.IndexedSlices(x[None] * 2, [1]))
        rows.scatter_mul(tf.IndexedSlices(tf.stack([x, x + 1]), [0, 2]))
        rows.scatter_nd_update([[2, 3]], x[:1])
        position.assign((position + 1) % 3)
        return tf.gather(rows, position), rows * 1

    save(path, serve, spec(4), tracked=[rows, position])


def variable_that_grows(path):
    seen = tf.Variable(tf.zeros([0, 2]), shape=[None, 2])

    def serve(x):
        seen.assign(tf.concat([seen, x], 0))
        return tf.cumsum(seen)

    save(path, serve, spec(None, 2), tracked=seen)


def shared_by_signatures(path):
    total = tf.Variable(numbers(2))

    def reset_if_large(x):
        tf.cond(total[0] > x[0], lambda: total.assign(tf.zeros(2)), lambda: total.assign(total))
        return x * 1

    functions = {
        "add": lambda x: total.assign_add(x) + 0,
        "reset_if_large": reset_if_large,
        "scale": lambda x: total * x,
    }
    save_signatures(path, total, [spec(2)], functions)


def reference_variables(path):
    def build(x):
        total = v1.Variable(numbers(3), use_resource=False)
        local = [v1.GraphKeys.LOCAL_VARIABLES]
        scale = v1.Variable(total * 2 + tf.range(3.0), collections=local, use_resource=False)
        return v1.assign_add(total, x) * scale

    save_version1(path, build, spec(3))


def table(keys, values, default):
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), default)


def tables_of_constants(path):
    words = ["red", "green", "grün"]
    by_word = [
        table(words, tf.constant([7, 8, 9], tf.int64), -1),
        table(words, [0.5, 1.5, 2.5], 0.0),
        table(words, ["rot", "vert", ""], "?"),
    ]
    by_number = [
        table([1, 2], [10, 20], -1),
        table([1, 3, 1 << 30], [0.5, 1.5, 2.5], -1.0),
        table([0, 2], ["none", "two"], "many"),
    ]

    def serve(word, number):
        found = [t.lookup(word) for t in by_word] + [t.lookup(number) for t in by_number]
        return [*found, by_word[0].size()]

    specs = spec(None, 2, dtype=tf.string), spec(None, dtype=tf.int32)
    save(path, serve, *specs, tracked=by_word + by_number)


def table_in_checkpoint(path):
    saved = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, -1.0)
    saved.insert(["red", "blue"], [0.25, 0.75])
    save(path, lambda word: saved.lookup(word), spec(None, dtype=tf.string), tracked=saved)


def table_in_loop(path):
    ids = table(["red", "blue"], tf.constant([1, 2], tf.int64), 0)

    def serve(word):
        return tf.map_fn(lambda one: ids.lookup(one) * 2, word, fn_output_signature=tf.int64)

    save(path, serve, spec(None, dtype=tf.string), tracked=ids)


def table_from_asset(path):
    source = path.with_name("colours.csv")
    source.write_bytes(b"red,0.5\r\nblue,-2\r\n")

    def build(word):
        filler = tf.lookup.TextFileInitializer(
            str(source), tf.string, 0, tf.float32, 1, delimiter=","
        )
        return v1.lookup.StaticHashTable(filler, 9.0).lookup(word)

    save_version1(path, build, spec(None, dtype=tf.string))
    source.unlink()


def strings_in_control_flow(path):
    def serve(x, word):
        chosen = tf.cond(x[0, 0] > 0, lambda: word, lambda: tf.constant("?"))
        swapped = loop(rounds(x), lambda _, a, b, c: (b, a, tf.constant("!")), word, chosen, word)
        [count] = loop(rounds(x), lambda i, n: [n + tf.where(word == "red", i, 1)], 0)
        return chosen, *swapped, count

    save(path, serve, spec(1, 1), spec(dtype=tf.string))


def complex_variable(path):
    mean = tf.Variable(tf.complex(numbers(5), numbers(5)))

    def serve(x):
        return tf.signal.irfft(mean.assign(mean * 0.5 + tf.signal.rfft(x)))

    save(path, serve, spec(8), tracked=mean)


def spectral_mask(path):
    tail, w = tf.Variable(numbers(1, 8)), tf.Variable(numbers(9, 9))

    def serve(x):
        spectrum = tf.signal.rfft(tf.concat([tail, x], 1))
        tail.assign(x)
        magnitude = tf.abs(spectrum) * tf.sigmoid(tf.abs(spectrum) @ w)
        turn = tf.exp(1j * tf.cast(tf.math.angle(spectrum), tf.complex64))
        return tf.signal.irfft(tf.cast(magnitude, tf.complex64) * turn)

    save(path, serve, spec(1, 8), tracked=[tail, w])


CASES = {
    export.__name__: export
    for export in (
        reads_between_writes,
        writes_in_control_flow,
        ring_buffer,
        variable_that_grows,
        shared_by_signatures,
        reference_variables,
        tables_of_constants,
        table_in_checkpoint,
        table_in_loop,
        table_from_asset,
        strings_in_control_flow,
        complex_variable,
        spectral_mask,
    )
}
