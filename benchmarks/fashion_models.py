"""Small classifiers of the kinds that int8 hurts, trained on Debian's dataset-fashion-mnist."""

import gzip
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
from keras import layers

DATASET = Path("/usr/share/datasets/fashion-mnist")
CLASSES = 10
BATCH = 64


def load(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The images, from 0 to 255, and the labels of "train" or "t10k"."""

    def read(kind: str, header_size: int) -> np.ndarray:
        content = gzip.decompress((DATASET / f"{part}-{kind}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_size)

    images = read("images-idx3", 16).reshape(-1, 28, 28, 1)
    return images.astype(np.float32), read("labels-idx1", 8)


def normalized(
    x: keras.KerasTensor, layer: layers.Layer, activation: str | None
) -> keras.KerasTensor:
    x = layers.BatchNormalization(momentum=0.9)(layer(x))
    return layers.Activation(activation)(x)


def mobilenet(x: keras.KerasTensor, activation: str, excite: bool) -> keras.KerasTensor:
    x = normalized(x, layers.Conv2D(8, 3, 2, "same", use_bias=False), activation)
    for width, stride in ((16, 2), (16, 1), (24, 2), (24, 1)):
        wide = 3 * x.shape[-1]
        y = normalized(x, layers.Conv2D(wide, 1, use_bias=False), activation)
        y = normalized(y, layers.DepthwiseConv2D(3, stride, "same", use_bias=False), activation)
        if excite:
            gate = layers.GlobalAveragePooling2D(keepdims=True)(y)
            gate = layers.Conv2D(wide // 4, 1, activation="relu")(gate)
            y = y * layers.Conv2D(wide, 1, activation="hard_sigmoid")(gate)
        y = normalized(y, layers.Conv2D(width, 1, use_bias=False), None)
        x = x + y if stride == 1 else y
    x = normalized(x, layers.Conv2D(96, 1, use_bias=False), activation)
    return layers.GlobalAveragePooling2D()(x)


def transformer(x: keras.KerasTensor) -> keras.KerasTensor:
    width = 32
    # Each of the 16 patches has weights of its own, which also tell the positions apart.
    x = layers.Reshape((16, width))(layers.Conv2D(width, 7, 7)(x))
    x = layers.EinsumDense("bpc,pcd->bpd", (16, width), bias_axes="pd")(x)
    for _ in range(2):
        y = layers.LayerNormalization()(x)
        x = x + layers.MultiHeadAttention(2, width // 2)(y, y)
        y = layers.Dense(2 * width, "gelu")(layers.LayerNormalization()(x))
        x = x + layers.Dense(width)(y)
    return layers.GlobalAveragePooling1D()(layers.LayerNormalization()(x))


BODIES: dict[str, Callable[[keras.KerasTensor], keras.KerasTensor]] = {
    "mobilenet_v2": lambda x: mobilenet(x, "relu6", excite=False),
    "mobilenet_v3": lambda x: mobilenet(x, "hard_silu", excite=True),
    "transformer": transformer,
}


def train(name: str) -> keras.Model:
    """Trains for one epoch, and returns a model from an image to its logits."""
    keras.utils.set_random_seed(0)
    image = keras.Input((28, 28, 1), name="image")
    features = BODIES[name](layers.Rescaling(1 / 255)(image))
    model = keras.Model(image, layers.Dense(CLASSES)(features))
    images, labels = load("train")
    rate = keras.optimizers.schedules.CosineDecay(8e-3, len(images) // BATCH)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(rate), loss)
    model.fit(images, labels, batch_size=BATCH, verbose=0)
    return model
