"""A `train` signature takes the same steps in LiteRT as in TensorFlow, and `infer` sees them."""

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from ai_edge_litert.interpreter import Interpreter
from harness import assert_close, random_samples, run_litert

OPTIMIZERS = {
    "sgd": (keras, lambda: keras.optimizers.SGD(0.1)),
    "momentum": (keras, lambda: keras.optimizers.SGD(0.05, 0.9)),
    "adam": (keras, lambda: keras.optimizers.Adam(0.02)),
    "keras2_adam": (tf_keras, lambda: tf_keras.optimizers.Adam(0.02)),
    "fused_sgd": (tf_keras, lambda: tf_keras.optimizers.legacy.SGD(0.1)),
    "fused_nesterov": (tf_keras, lambda: tf_keras.optimizers.legacy.SGD(0.05, 0.9, True)),
    "fused_adam": (tf_keras, lambda: tf_keras.optimizers.legacy.Adam(0.02)),
    "fused_amsgrad": (tf_keras, lambda: tf_keras.optimizers.legacy.Adam(0.02, amsgrad=True)),
    "fused_rmsprop": (tf_keras, lambda: tf_keras.optimizers.legacy.RMSprop(0.01, momentum=0.5)),
    "fused_adagrad": (tf_keras, lambda: tf_keras.optimizers.legacy.Adagrad(0.1)),
    "v1_momentum": (tf_keras, lambda: tf.compat.v1.train.MomentumOptimizer(0.05, 0.9)),
}
IMAGES, LABELS = tf.TensorSpec([None, 8, 8, 1]), tf.TensorSpec([None], tf.int32)


class Trainer(tf.Module):
    def __init__(self, k, optimizer):
        k.utils.set_random_seed(1)
        layers = k.layers
        self.model = k.Sequential(
            [
                k.Input((8, 8, 1)),
                layers.Conv2D(4, 3, padding="same", use_bias=False),
                layers.BatchNormalization(momentum=0.5),
                layers.ReLU(),
                layers.MaxPooling2D(),
                layers.Flatten(),
                layers.Dense(3),
            ]
        )
        self.optimizer = optimizer
        self.train(*batch(0))

    @tf.function(input_signature=[IMAGES, LABELS], autograph=False)
    def train(self, x, y):
        with tf.GradientTape() as tape:
            logits = self.model(x, training=True)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits))
        weights = self.model.trainable_variables
        self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return {"loss": loss}

    @tf.function(input_signature=[IMAGES], autograph=False)
    def infer(self, x):
        return {"logits": self.model(x)}

    @tf.function(input_signature=[tf.TensorSpec([], tf.string)], autograph=False)
    def store(self, path):
        tf.raw_ops.Save(filename=path, tensor_names=["w"], data=[self.model.weights[0] + 0])
        return {"path": path}

    def save(self, folder, *names):
        self.held = list(self.train.get_concrete_function().variables)
        tf.saved_model.save(self, str(folder), {name: getattr(self, name) for name in names})
        return folder


def batch(seed):
    """Noise with a bright row, whose place is the class."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, 16).astype("int32")
    x = rng.normal(0, 0.5, (16, 8, 8, 1)).astype("float32")
    x[np.arange(16), 3 * y] += 1
    return x, y


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_training_reaches_tensorflows_loss(flatlite, tmp_path, name):
    k, make_optimizer = OPTIMIZERS[name]
    trainer = Trainer(k, make_optimizer())
    interpreter = Interpreter(
        str(flatlite.convert(trainer.save(tmp_path / "model", "train", "infer")))
    )
    train, infer = map(interpreter.get_signature_runner, ("train", "infer"))
    steps = [batch(seed) for seed in range(1, 31)]
    losses = [train(x=x, y=y)["loss"] for x, y in steps]
    expected = [trainer.train(x, y)["loss"].numpy() for x, y in steps]
    assert expected[-1] < expected[0] / 3
    np.testing.assert_allclose(losses, expected, rtol=1e-3, atol=1e-5)
    x, _ = batch(99)
    np.testing.assert_allclose(infer(x=x)["logits"], trainer.infer(x)["logits"], atol=2e-3)


@pytest.mark.parametrize("batch_size", [None, 4])
def test_gradients_pass_through_recurrent_layers(flatlite, tmp_path, batch_size):
    keras.utils.set_random_seed(1)
    layers = keras.layers
    stack = layers.GRU(4, return_sequences=True), layers.Bidirectional(layers.LSTM(3))
    model = keras.Sequential([keras.Input((5, 2)), *stack])

    @tf.function(input_signature=[tf.TensorSpec([batch_size, 5, 2], name="x")], autograph=False)
    def slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            loss = tf.reduce_sum(model(x) ** 2)
        return {"slope": tape.gradient(loss, x)}

    module = tf.Module()
    module.held = [variable.value for variable in model.variables]
    tf.saved_model.save(module, str(tmp_path / "model"), slope)
    [sample] = random_samples(1, x=(4, 5, 2))
    assert_close(
        run_litert(flatlite.convert(tmp_path / "model"), [sample]),
        [{"slope": slope(sample["x"])["slope"].numpy()}],
    )


def test_weights_move_between_interpreters_by_signatures(flatlite, tmp_path):
    trainer = Trainer(tf_keras, tf_keras.optimizers.legacy.SGD(0.1))
    named = {f"w{i}": w for i, w in enumerate(trainer.model.weights)}
    read = tf.function(lambda: {k: tf.identity(w) for k, w in named.items()})
    assign = tf.function(lambda **new: {k: w.assign(new[k]) for k, w in named.items()})
    trainer.get_weights = read.get_concrete_function()
    specs = {k: tf.TensorSpec(w.shape, name=k) for k, w in named.items()}
    trainer.set_weights = assign.get_concrete_function(**specs)
    folder = trainer.save(tmp_path / "model", "train", "infer", "get_weights", "set_weights")
    file = str(flatlite.convert(folder))
    first, second = (Interpreter(file).get_signature_runner for _ in range(2))
    x, y = batch(1)
    first("train")(x=x, y=y)
    trainer.train(x, y)
    second("set_weights")(**first("get_weights")())
    np.testing.assert_allclose(
        second("infer")(x=x)["logits"], trainer.infer(x)["logits"], atol=1e-4
    )


def test_saving_a_checkpoint_is_refused_with_the_way_out(flatlite, tmp_path):
    folder = Trainer(keras, keras.optimizers.SGD()).save(tmp_path / "model", "train", "store")
    error = str(flatlite.call("convert", folder, "-o", tmp_path / "x.tflite", exit_code=3))
    assert "signatures that return the weights" in error
    assert "--signature: train" in error
