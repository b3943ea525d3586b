"""A small classifier, trained briefly on Fashion-MNIST from Debian's dataset-fashion-mnist."""

import gzip
from functools import cache
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from .export_styles import Outputs
from .recording import Case

DATASET = Path("/usr/share/datasets/fashion-mnist")
CALIBRATION_IMAGES = 128
TEST_IMAGES = 500


@cache
def load(part: str) -> tuple[np.ndarray, np.ndarray]:
    def read(kind: str, header_size: int) -> np.ndarray:
        content = gzip.decompress((DATASET / f"{part}-{kind}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_size)

    return read("images-idx3", 16).reshape(-1, 28, 28, 1), read("labels-idx1", 8)


def build() -> keras.Model:
    layers = keras.layers
    return keras.Sequential(
        [
            keras.Input((28, 28, 1)),
            layers.Rescaling(1 / 255, name="rescale"),
            layers.Conv2D(16, 3, strides=2, padding="same", use_bias=False, name="conv1"),
            layers.BatchNormalization(momentum=0.9, name="norm1"),
            layers.ReLU(name="relu1"),
            layers.Conv2D(32, 3, strides=2, padding="same", activation="relu", name="conv2"),
            layers.Flatten(name="flatten"),
            layers.Dense(32, activation="relu", name="hidden"),
            layers.Dense(10, activation="softmax", name="classes"),
        ],
        name="fashion",
    )


def fashion_cnn(path: Path) -> None:
    images, labels = load("train")
    model = build()
    model.compile(keras.optimizers.Adam(2e-3), "sparse_categorical_crossentropy")
    model.fit(images, labels, batch_size=128, epochs=2, verbose=2)

    trained = build()  # Without the optimizer's variables.
    trained.set_weights(model.get_weights())

    def serve(image: tf.Tensor) -> Outputs:
        return {"scores": trained(image, training=False)}

    archive = keras.export.ExportArchive()
    archive.track(trained)
    archive.add_endpoint("serving_default", serve, [tf.TensorSpec([None, 28, 28, 1])])
    archive.write_out(str(path), verbose=False)

    np.save(path.with_name("calibration.npy"), images[:CALIBRATION_IMAGES])
    test_images, test_labels = load("t10k")
    np.savez_compressed(
        path.with_name("test.npz"), image=test_images[:TEST_IMAGES], label=test_labels[:TEST_IMAGES]
    )


def test_image(_rng: np.random.Generator, _shape: list[int], index: int) -> np.ndarray:
    return load("t10k")[0][index : index + 1].astype(np.float32)


CASES = {"fashion_cnn": Case(fashion_cnn, test_image)}
