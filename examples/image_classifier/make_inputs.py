"""Trains a small classifier of coloured shapes, as a stand-in for your own model and photos.

Writes FOLDER/model.keras, FOLDER/photos/CLASS/*.png and FOLDER/new.png.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

SIZE = 32


def draw(shape: str, rng: np.random.Generator) -> bytes:
    """Returns a PNG file of a bright shape on dark noise."""
    y, x = np.abs(np.mgrid[:SIZE, :SIZE] - rng.uniform(12, 20, (2, 1, 1))) / rng.uniform(7, 11)
    inside = {
        "cross": (np.minimum(x, y) < 0.25) & (np.maximum(x, y) < 1),
        "disc": np.hypot(x, y) < 1,
        "frame": (np.maximum(x, y) > 0.7) & (np.maximum(x, y) < 1),
    }[shape]
    pixels = rng.uniform(0, 80, (SIZE, SIZE, 3)) + inside[..., None] * rng.uniform(90, 175, 3)
    return bytes(tf.io.encode_png(pixels.astype("uint8")).numpy())


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for shape in ("cross", "disc", "frame"):
        (folder / "photos" / shape).mkdir(parents=True, exist_ok=True)
        for number in range(100):
            (folder / "photos" / shape / f"{number}.png").write_bytes(draw(shape, rng))
    (folder / "new.png").write_bytes(draw("frame", rng))

    keras.utils.set_random_seed(0)
    photos = keras.utils.image_dataset_from_directory(folder / "photos", image_size=(SIZE, SIZE))
    model = keras.Sequential(
        [
            keras.Input((SIZE, SIZE, 3), name="image"),
            keras.layers.Conv2D(16, 5, 2, activation="relu"),
            keras.layers.Conv2D(16, 5, 2, activation="relu"),
            keras.layers.GlobalMaxPooling2D(),
            keras.layers.Dense(3, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.005), "sparse_categorical_crossentropy")
    model.fit(photos.map(lambda x, y: (x / 255, y)).cache(), epochs=15, verbose=0, shuffle=False)
    model.save(folder / "model.keras")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
