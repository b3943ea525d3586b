"""One small model for each way of writing a SavedModel."""

from pathlib import Path
from types import ModuleType
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tf_keras

from .recording import Case

Outputs = dict[str, tf.Tensor]


def weights(*shape: int) -> np.ndarray:
    return np.random.uniform(-0.5, 0.5, shape).astype(np.float32)


def small_cnn(library: ModuleType) -> Any:
    layers = library.layers
    image = library.Input((12, 12, 3), name="image")
    x = layers.Conv2D(8, 3, strides=2, padding="same", name="stem")(image)
    norm = layers.BatchNormalization(name="norm")
    x = layers.ReLU(6.0, name="clamp")(norm(x))
    norm.set_weights([weights(8) + 1, weights(8), weights(8), weights(8) + 1])
    x = layers.Add(name="skip")([x, layers.DepthwiseConv2D(3, padding="same", name="depth")(x)])
    x = layers.Dropout(0.5, name="dropout")(layers.MaxPooling2D(name="pool")(x))
    scores = layers.Dense(4, name="scores")(layers.Flatten(name="flatten")(x))
    return library.Model(image, scores, name="cnn")


def keras3_export(path: Path) -> None:
    small_cnn(keras).export(str(path), verbose=False)


def keras2_save(path: Path) -> None:
    small_cnn(tf_keras).save(str(path))


class Dense(tf.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.kernel = tf.Variable(weights(inputs, outputs))
        self.bias = tf.Variable(weights(outputs))


@tf.function
def apply_dense(x: tf.Tensor, kernel: tf.Variable, bias: tf.Variable) -> tf.Tensor:
    return tf.tanh(x @ kernel + bias)


def save_module(path: Path, tracked: list[Any], spec: tf.TensorSpec, **functions: Any) -> None:
    """Saves each function of one argument as the signature of its keyword's name."""
    module = tf.Module()
    module.tracked = tracked
    signatures = {name: tf.function(f, input_signature=[spec]) for name, f in functions.items()}
    tf.saved_model.save(module, str(path), signatures)


def nested_calls(path: Path) -> None:
    """One function is called with the variables of three layers."""
    layers = [Dense(6, 6) for _ in range(3)]

    @tf.function(jit_compile=True)
    def first_two(x: tf.Tensor) -> tf.Tensor:
        for layer in layers[:2]:
            x = apply_dense(x, layer.kernel, layer.bias)
        return x

    def serve(x: tf.Tensor) -> Outputs:
        return {"y": apply_dense(first_two(x), layers[2].kernel, layers[2].bias)}

    save_module(path, layers, tf.TensorSpec([None, 6]), serving_default=serve)


def two_signatures(path: Path) -> None:
    trunk, head = Dense(6, 16), Dense(16, 3)

    def embed(x: tf.Tensor) -> Outputs:
        return {"embedding": apply_dense(x, trunk.kernel, trunk.bias)}

    def classify(x: tf.Tensor) -> Outputs:
        logits = embed(x)["embedding"] @ head.kernel + head.bias
        return {"scores": tf.nn.softmax(logits), "best": tf.argmax(logits, -1)}

    save_module(
        path, [trunk, head], tf.TensorSpec([None, 6]), serving_default=classify, embed=embed
    )


def tf1_session(path: Path) -> None:
    """Reference variables, one of them partitioned, and two inputs."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        v1.set_random_seed(1)
        left, right = (v1.placeholder(tf.float32, [None, 3]) for _ in range(2))
        partitioner = v1.fixed_size_partitioner(2)
        kernel = v1.get_variable("kernel", [6, 4], partitioner=partitioner, use_resource=False)
        bias = v1.get_variable("bias", [4], use_resource=False)
        y = tf.nn.relu(tf.matmul(tf.concat([left, right], 1), kernel) + bias)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(path), {"left": left, "right": right}, {"y": y})


def text_format(path: Path) -> None:
    """saved_model.pbtxt, with constants and no checkpoint."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 4])
        signature = v1.saved_model.predict_signature_def(
            {"x": x}, {"y": tf.sigmoid(x @ weights(4, 2))}
        )
        builder = v1.saved_model.Builder(str(path))
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature})
        builder.save(as_text=True)


def unsupported(path: Path) -> None:
    """Only the signature "matches" converts."""

    def serve(text: tf.Tensor) -> Outputs:
        lower = tf.strings.lower(text, name="to_lower")
        return {"size": tf.strings.length(lower, name="measure")}

    def matches(text: tf.Tensor) -> Outputs:
        return {"same": tf.equal(text, "abc")}

    save_module(path, [], tf.TensorSpec([None], tf.string), serving_default=serve, matches=matches)


def words(rng: np.random.Generator, shape: list[int], _index: int) -> np.ndarray:
    return rng.choice([b"abc", b"red", b"green", b"blue"], shape)


CASES = {
    export.__name__: Case(export)
    for export in (
        keras3_export,
        keras2_save,
        nested_calls,
        two_signatures,
        tf1_session,
        text_format,
    )
} | {"unsupported": Case(unsupported, words)}
