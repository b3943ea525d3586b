"""Recurrent layers of Keras 2 and 3, and of TensorFlow 1."""

import keras
import tensorflow as tf
import tf_keras
from tf_keras.src.layers.rnn import legacy_cells

from .common import numbers, save, save_version1, spec, v1


def stacked(k):
    x = k.Input((None, 3))
    both_ways = k.layers.Bidirectional(k.layers.GRU(4, return_sequences=True))(x)
    return x, k.layers.LSTM(3, go_backwards=True, return_state=True)(both_ways)


def masked(k):
    tokens = k.Input((None,), dtype="int32")
    x = k.layers.Embedding(4, 3, mask_zero=True)(tokens)
    x = k.layers.Bidirectional(k.layers.LSTM(3, return_sequences=True))(x)
    return tokens, [x, k.layers.GRU(2, reset_after=False)(x)]


def initial_state(k):
    x, h = k.Input((5, 3)), k.Input((4,))
    return [x, h], k.layers.GRU(4, return_sequences=True, return_state=True)(x, initial_state=h)


def stateful(k):
    x = k.Input((None, 3), batch_size=2)
    rows = k.layers.LSTM(4, stateful=True, return_sequences=True)(x)
    return x, k.layers.SimpleRNN(2, stateful=True)(rows)


def convolutional(k):
    x = k.Input((None, 5, 5, 2))
    return x, k.layers.ConvLSTM2D(2, 3, padding="same", return_sequences=True)(x)


def from_keras(k, build):
    def export(path):
        model = k.Model(*build(k))
        for weight in model.trainable_weights:
            weight.assign(numbers(*weight.shape))
        specs = [spec(*x.shape, dtype=x.dtype) for x in model.inputs]

        def serve(inputs):
            return tf.nest.flatten(model(inputs if len(inputs) > 1 else inputs[0], training=False))

        # Only the variables are tracked, since tracing each layer for Keras's loader is slow.
        states = [getattr(layer, "states", None) for layer in model.layers]
        variables = [v for v in tf.nest.flatten([model.variables, states]) if v is not None]
        save(path, serve, specs, tracked=[v.value if k is keras else v for v in variables])

    return export


def dynamic_rnn(path):
    """With a length for each sequence, and the nodes that training adds."""

    def build(x, lengths):
        cells = legacy_cells.LSTMCell(4, use_peepholes=True), legacy_cells.GRUCell(3)
        lengths = tf.minimum(lengths + 1, tf.shape(x)[1])
        rows, state = v1.nn.bidirectional_dynamic_rnn(*cells, x, lengths, dtype=tf.float32)
        v1.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(rows[0]))
        return rows, state

    save_version1(path, build, spec(None, None, 3), spec(None, dtype=tf.int32))


CASES = {
    f"{build.__name__}_{generation}": from_keras(k, build)
    for build in (stacked, masked, initial_state, stateful, convolutional)
    for generation, k in (("keras2", tf_keras), ("keras3", keras))
} | {"dynamic_rnn": dynamic_rnn}
