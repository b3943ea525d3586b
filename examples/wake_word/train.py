"""Trains a small keyword spotter on made-up spectrograms, as a stand-in for your model and audio.

Writes FOLDER/saved_model, FOLDER/calibration.npy and FOLDER/test.npz.
"""

import sys
from pathlib import Path

import keras
import numpy as np

FRAMES, BANDS = 49, 40
SILENCE, OTHER, WAKE = range(3)


def spectrogram(label: int, rng: np.random.Generator) -> np.ndarray:
    """Returns noise, with a rising tone for the wake word and a falling one for other words."""
    frame, band = np.mgrid[:FRAMES, :BANDS]
    time = frame - rng.uniform(15, 34)
    slope = rng.uniform(0.3, 0.8) * (1 if label == WAKE else -1)
    tone = np.exp(-(((band - rng.uniform(12, 28) - slope * time) / 2) ** 2) - (time / 10) ** 2)
    loudness = 0 if label == SILENCE else rng.uniform(0.5, 1)
    return (loudness * tone + rng.uniform(0, 0.2, tone.shape))[..., None].astype("float32")


def clips(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    labels = np.arange(count) % 3
    return np.stack([spectrogram(label, rng) for label in labels]), labels


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    keras.utils.set_random_seed(0)
    layers = keras.layers
    audio = keras.Input((FRAMES, BANDS, 1), name="audio")
    x = layers.Conv2D(16, 5, 2, activation="relu")(audio)
    x = layers.DepthwiseConv2D(3, 2, activation="relu")(x)
    x = layers.Conv2D(16, 1, activation="relu")(x)
    x = layers.Dense(3, activation="softmax")(layers.GlobalMaxPooling2D()(x))
    trainer = keras.Model(audio, x)
    trainer.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    training, labels = clips(300, rng)
    trainer.fit(training, labels, batch_size=30, epochs=12, verbose=0)

    # The key of the dict names the output, in the file and in the C header.
    keras.Model(audio, {"scores": x}).export(str(folder / "saved_model"), verbose=False)
    np.save(folder / "calibration.npy", training)
    test, labels = clips(150, rng)
    np.savez(folder / "test.npz", audio=test, labels=labels)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
