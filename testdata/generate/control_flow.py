"""Branches, loops, recurrent layers, state and tables."""

from pathlib import Path

import keras
import tensorflow as tf
import tf_keras

from .export_styles import Dense, Outputs, save_module, words
from .recording import Case


def branch_in_loop(path: Path) -> None:
    """The number of rounds and the branch in each depend on the input."""
    layer = Dense(4, 4)

    def serve(x: tf.Tensor) -> Outputs:
        rounds = 1 + tf.cast(tf.abs(x[0, 0]) * 4, tf.int32)
        for _ in tf.range(rounds):
            x = tf.tanh(x @ layer.kernel) if tf.reduce_sum(x) > 0 else x + layer.bias
        return {"y": x, "rounds": rounds}

    save_module(path, [layer], tf.TensorSpec([1, 4]), serving_default=serve)


def keras3_lstm(path: Path) -> None:
    steps = keras.Input((6, 3), name="steps")
    keras.Model(steps, keras.layers.Dense(2)(keras.layers.LSTM(8)(steps))).export(
        str(path), verbose=False
    )


def keras2_gru(path: Path) -> None:
    """Of unknown batch size and length."""
    gru = tf_keras.layers.GRU(4, return_sequences=True, name="gru")
    steps = tf_keras.Input((None, 3), name="steps")
    tf_keras.Model(steps, gru(steps)).save(str(path))


def running_mean(path: Path) -> None:
    """A variable that each call reads and writes."""
    mean = tf.Variable([[0.5, -0.5, 0.25]])

    def serve(x: tf.Tensor) -> Outputs:
        mean.assign(0.75 * mean + 0.25 * x)
        return {"centred": x - mean}

    save_module(path, [mean], tf.TensorSpec([1, 3]), serving_default=serve)


def vocabulary(path: Path) -> None:
    """A table that the initializer fills from an asset."""
    source = path.with_name("colours.txt")
    source.write_text("red\ngreen\nblue\n")
    index = tf.lookup.TextFileIndex
    table = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(
            str(source), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
        ),
        default_value=-1,
    )

    def serve(word: tf.Tensor) -> Outputs:
        return {"id": table.lookup(word)}

    save_module(path, [table], tf.TensorSpec([None], tf.string), serving_default=serve)
    source.unlink()


CASES = {
    export.__name__: Case(export)
    for export in (branch_in_loop, keras3_lstm, keras2_gru, running_mean)
} | {"vocabulary": Case(vocabulary, words)}
