"""MediaPipe Tasks loads our files, and gives what the model gives on prepared pixels."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

NAMES = ["cat", "crème brûlée", "dog"]
SCALING = ("--image-mean", "127.5", "--image-std", "127.5")
layers = keras.layers


def in_mediapipe(task, model, image):
    python = Path(os.environ["FLATLITE_MEDIAPIPE"], "bin/python")
    script = Path(__file__).with_name("in_mediapipe.py")
    command = ["unshare", "--map-root-user", "--net", python, script, task, model, image]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Dim ones, so that a range that was only measured would not span the pixels."""
    folder = tmp_path_factory.mktemp("photos")
    rng = np.random.default_rng(0)
    for number in range(30):
        pixels = (rng.integers(40, 120, 3) + rng.integers(0, 80, (16, 16, 3))).astype("uint8")
        tf.io.write_file(
            str(folder / NAMES[number % 3] / f"{number}.png"), tf.io.encode_png(pixels)
        )
    photo = folder / "cat/0.png"
    return folder, photo, tf.io.decode_png(photo.read_bytes()).numpy()[None].astype("float32")


def exported(folder, *head):
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [keras.Input((16, 16, 3)), layers.Conv2D(8, 3, padding="same", activation="relu"), *head]
    )
    model.export(str(folder / "model"), verbose=False)
    return model, folder / "model"


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    head = layers.GlobalAveragePooling2D(), layers.Dense(3, activation="softmax")
    return exported(tmp_path_factory.mktemp("classifier"), *head)


@pytest.mark.parametrize(
    ("flags", "tolerance"),
    [
        ((), 1e-5),
        (("--quantize", "int8"), 0.01),
        (("--quantize", "int8", "--io-type", "uint8"), 0.01),
    ],
)
def test_classifier_with_class_folders(flatlite, photos, classifier, flags, tolerance):
    (folder, photo, pixels), (model, saved) = photos, classifier
    file = flatlite.convert(saved, *SCALING, "--calibration", folder, *flags)
    expected = dict(zip(NAMES, model(pixels / 127.5 - 1).numpy()[0].tolist(), strict=True))
    assert in_mediapipe("classify", file, photo) == pytest.approx(expected, abs=tolerance)
    [row] = flatlite.call("run", file, "--input", photo)["result"]["classes"]
    assert {one["name"]: one["score"] for one in row["best"]} == pytest.approx(
        expected, abs=tolerance
    )


def test_labels_are_added_to_a_finished_file(flatlite, photos, classifier, tmp_path):
    (_, photo, pixels), (model, saved) = photos, classifier
    plain = flatlite.convert(saved, "--image-mean", "120", "--image-std", "60")
    with zipfile.ZipFile(plain, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("labels.txt", "someone else's")
    (tmp_path / "names.txt").write_text("\n".join(NAMES))
    file = flatlite.convert(plain, "--labels", tmp_path / "names.txt")
    scores = model((pixels - 120) / 60).numpy()[0].tolist()
    expected = dict(zip(NAMES, scores, strict=True))
    assert in_mediapipe("classify", file, photo) == pytest.approx(expected, abs=1e-5)
    assert zipfile.ZipFile(file).read("labels.txt") == b"someone else's"


def test_embedder(flatlite, photos, tmp_path):
    _, photo, pixels = photos
    model, saved = exported(tmp_path, layers.GlobalAveragePooling2D())
    embedding = in_mediapipe("embed", flatlite.convert(saved, "--image-std", 255), photo)
    np.testing.assert_allclose(embedding, model(pixels / 255)[0], atol=1e-5)


def test_segmenter(flatlite, photos, tmp_path):
    _, photo, pixels = photos
    model, saved = exported(tmp_path, layers.Conv2D(3, 1, activation="softmax"))
    (tmp_path / "names.txt").write_text("\n".join(NAMES))
    file = flatlite.convert(saved, *SCALING, "--labels", tmp_path / "names.txt")
    masks = in_mediapipe("segment", file, photo)
    assert list(masks) == NAMES
    stacked = np.stack([np.squeeze(mask) for mask in masks.values()], -1)
    np.testing.assert_allclose(stacked, model(pixels / 127.5 - 1)[0], atol=1e-5)


@pytest.mark.parametrize(
    ("flags", "prepare"),
    [
        (("--image-std", "255", "--image-channels", "bgr"), lambda x: x[..., ::-1] / 255),
        (
            (
                "--image-mean",
                "200,100,0",
                "--image-std",
                "99",
                "--quantize",
                "int8",
                "--input-type",
                "uint8",
            ),
            lambda x: (x - [200, 100, 0]) / 99,
        ),
    ],
)
def test_what_mediapipe_would_feed_wrongly_it_refuses(flatlite, photos, classifier, flags, prepare):
    (folder, photo, pixels), (model, saved) = photos, classifier
    file = flatlite.convert(saved, "--calibration", folder, *flags)
    with pytest.raises(RuntimeError, match="RGB"):
        in_mediapipe("classify", file, photo)
    [row] = flatlite.call("run", file, "--input", photo)["result"]["classes"]
    scores = [one["score"] for one in sorted(row["best"], key=lambda one: one["label"])]
    np.testing.assert_allclose(scores, model(prepare(pixels))[0], atol=0.01)


def test_a_run_on_a_folder_keeps_the_names(flatlite, photos, classifier, tmp_path):
    (folder, _, _), (model, saved) = photos, classifier
    file = flatlite.convert(saved, *SCALING, "--batch-size", 2)
    flatlite.call("run", file, "--input", folder, "--max-samples", 4, "-o", tmp_path / "out.npz")
    results = np.load(tmp_path / "out.npz")
    images = np.stack([tf.io.decode_png(tf.io.read_file(name)) for name in results["sample_files"]])
    assert len(images) == 8
    np.testing.assert_allclose(results["output_0"], model(images / 127.5 - 1), atol=1e-5)


def test_folders_that_may_not_be_the_classes(flatlite, photos, classifier, tmp_path):
    (folder, _, _), (_, saved) = photos, classifier
    for part in ("test", "train", "val"):
        shutil.copytree(folder, tmp_path / "parts" / part)
    file = flatlite.convert(saved, *SCALING, "--calibration", tmp_path / "parts")
    assert flatlite.call("inspect", file)["result"]["file"]["metadata"]["labels"] == []

    (tmp_path / "names.txt").write_text("\n".join(reversed(NAMES)))
    flags = "--labels", tmp_path / "names.txt", "--validation", folder, "--quantize", "dynamic"
    error = flatlite.call("convert", saved, "-o", file, *SCALING, *flags, exit_code=2)
    assert "another order" in str(error)


def test_compare_takes_the_scaling_from_either_model(flatlite, photos, classifier):
    (folder, _, _), (_, saved) = photos, classifier
    report = flatlite.call("compare", saved, flatlite.convert(saved, *SCALING), "--input", folder)
    assert report["result"]["outputs"][0]["sqnr"] > 100
