"""Small trained networks for time series and sound: int8 is at least as good as TensorFlow's."""

import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from harness import export_function, lowest_sqnr, run_litert, run_tensorflow

L = tf_keras.layers


def signals(count, steps, seed):
    """Tones of very different loudness, with bursts, and the same under noise."""
    rng = np.random.default_rng(seed)
    time = np.arange(steps)[None, :, None]
    clean = np.sin(rng.uniform(0.03, 0.5, (count, 1, 2)) * time + rng.uniform(0, 6, (count, 1, 2)))
    burst = np.exp(-(((time - rng.uniform(0, steps, (count, 1, 1))) / 6) ** 2))
    clean *= rng.uniform(0.1, 1, (count, 1, 1)) * (1 + 3 * burst)
    return np.float32(clean + rng.normal(0, 0.05, clean.shape)), np.float32(clean)


def dilated(x):
    x = L.Conv1D(64, 1)(x)
    for rate in (1, 2, 4, 8):
        y = L.Conv1D(64, 3, dilation_rate=rate, padding="causal", activation="relu")(x)
        x = L.ReLU()(x + L.Conv1D(64, 3, dilation_rate=rate, padding="causal")(y))
    return x


def gated(x):
    x, skips = L.Conv1D(64, 2, padding="causal")(x), []
    for rate in (1, 2, 4):
        tone = L.Conv1D(64, 2, dilation_rate=rate, padding="causal", activation="tanh")(x)
        gate = L.Conv1D(64, 2, dilation_rate=rate, padding="causal", activation="sigmoid")(x)
        skips.append(L.Conv1D(64, 1)(tone * gate))
        x = x + skips[-1]
    return L.ReLU()(L.Add()(skips))


def hourglass(x):
    skips = [x]
    for width in (48, 96, 192):
        x = L.LeakyReLU(0.2)(L.Conv1D(width, 5, strides=2, padding="same")(x))
        skips.append(x)
    for width, skip in zip((96, 48, 48), skips[-2::-1], strict=True):
        x = L.Conv1DTranspose(width, 4, strides=2, padding="same", activation="relu")(x)
        x = L.Concatenate()([x, skip])
    return x


def inception(x):
    for _ in range(2):
        narrow = L.Conv1D(32, 1, use_bias=False)(x)
        branches = [L.Conv1D(32, size, padding="same")(narrow) for size in (3, 9, 19)]
        branches.append(L.Conv1D(32, 1)(L.MaxPool1D(3, 1, "same")(x)))
        x = L.ReLU()(L.BatchNormalization(momentum=0.8)(L.Concatenate()(branches)))
    return x


@pytest.mark.parametrize("body", [dilated, gated, hourglass, inception])
def test_int8_is_as_good_as_tensorflows(flatlite, tmp_path, body):
    tf_keras.utils.set_random_seed(0)
    x = L.Input((None, 2))
    model = tf_keras.Model(x, L.Conv1D(2, 1)(body(x)))
    model.compile(tf_keras.optimizers.Adam(2e-3), "mse")
    model.fit(*signals(512, 64, 0), epochs=4, verbose=0)
    folder = export_function(
        tmp_path / "model", lambda x: {"y": model(x)}, x=tf.TensorSpec((1, 1024, 2))
    )
    calibration = [{"x": row[None]} for row in signals(96, 1024, 1)[0]]
    unseen = [{"x": row[None]} for row in signals(96, 1024, 2)[0]]
    expected = run_tensorflow(folder, unseen)

    converter = tf.lite.TFLiteConverter.from_saved_model(str(folder))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: calibration
    theirs = flatlite.path(".tflite")
    theirs.write_bytes(converter.convert())
    ours = flatlite.convert(folder, "--quantize", "int8", "--integer-only", calibration=calibration)
    figures = [lowest_sqnr(run_litert(file, unseen), expected) for file in (ours, theirs)]
    assert figures[0] > figures[1] - 0.5
