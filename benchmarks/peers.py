"""The steps of compare.py that need TensorFlow or LiteRT. Each runs in a process of its own.

Usage: peers.py STEP ARGUMENT... A step that measures prints its seconds last.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

IMAGE = (224, 224, 3)


def vision_transformer() -> Any:
    """ViT-Tiny: 12 blocks of 192 channels and 3 heads, on patches of 16 by 16 pixels."""
    import keras

    layers, width = keras.layers, 192
    image = keras.Input(IMAGE)
    patches = layers.Conv2D(width, 16, 16)(layers.Rescaling(1 / 127.5, -1)(image))
    x = layers.Reshape((-1, width))(patches)
    for _ in range(12):
        normal = layers.LayerNormalization()(x)
        x = x + layers.MultiHeadAttention(3, width // 3)(normal, normal)
        wide = layers.Dense(4 * width, "gelu")(layers.LayerNormalization()(x))
        x = x + layers.Dense(width)(wide)
    x = layers.GlobalAveragePooling1D()(layers.LayerNormalization()(x))
    return keras.Model(image, layers.Dense(1000)(x))


def export(network: str, saved_model: str, samples: str, sample_count: str) -> None:
    """Saves a network with seeded random weights, and images to calibrate it on."""
    import keras

    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    if network == "ViTTiny":
        model = vision_transformer()
    else:
        model = getattr(keras.applications, network)(
            weights=None, input_shape=IMAGE, classifier_activation=None
        )
    images = rng.uniform(0, 255, (int(sample_count), *IMAGE)).astype(np.float32)

    # Fresh biases are zero, which converters drop, and without statistics the signal dies out.
    for weight in model.weights:
        value = weight.numpy()
        if np.ptp(value) == 0:
            weight.assign(value + rng.uniform(0.02, 0.3, value.shape).astype(value.dtype))
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(images[:4], training=True)

    np.save(samples, images)
    model.export(saved_model, verbose=False)


def convert(saved_model: str, output: str, samples: str | None = None) -> None:
    """Times TensorFlow's converter, without its import. With samples, it converts to int8."""
    import tensorflow as tf

    start = time.perf_counter()
    converter = tf.lite.TFLiteConverter.from_saved_model(
        saved_model, signature_keys=["serving_default"]
    )
    if samples is not None:
        images = np.load(samples, mmap_mode="r")
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([np.array(image[None])] for image in images)
    Path(output).write_bytes(converter.convert())
    print(time.perf_counter() - start)


def latency(file: str, samples: str, threads: str, runs: str) -> None:
    """Gives LiteRT's median time for the first sample, after one run to warm up."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_path=file, num_threads=int(threads))
    interpreter.allocate_tensors()
    image = np.array(np.load(samples, mmap_mode="r")[:1])
    index = interpreter.get_input_details()[0]["index"]
    times: list[float] = []
    for _ in range(1 + int(runs)):
        interpreter.set_tensor(index, image)
        start = time.perf_counter()
        interpreter.invoke()
        times.append(time.perf_counter() - start)
    print(statistics.median(times[1:]))


STEPS: dict[str, Callable[..., None]] = {
    "export": export,
    "convert": convert,
    "latency": latency,
}

if __name__ == "__main__":
    STEPS[sys.argv[1]](*sys.argv[2:])
