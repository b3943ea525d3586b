#!/usr/bin/env python3
"""Compares what quantizing costs with flatlite and with TensorFlow, and prints Markdown tables.

Every file runs in LiteRT, on samples that calibration never saw. Models and TensorFlow's files are
made once and kept. Run it with a Python that has benchmarks/requirements.txt.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import fashion_models
import keras
import minilm
import numpy as np
import pretrained
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from tensorflow.lite.python.convert_phase import ConverterError

ROOT = Path(__file__).resolve().parent.parent
CALIBRATION_SAMPLES = 200

Arrays = dict[str, np.ndarray]  # By input. The first axis counts samples.


@dataclass(frozen=True)
class Setting:
    converter: str
    mode: str
    effort: str = "normal"

    def __str__(self) -> str:
        return f"{self.converter} {self.mode}" + (", `--effort max`" * (self.effort == "max"))


FLOAT = Setting("flatlite", "none")
SETTINGS = [
    Setting("TensorFlow", "int8"),
    Setting("flatlite", "int8"),
    Setting("flatlite", "int8", "max"),
    Setting("TensorFlow", "int16x8"),
    Setting("flatlite", "int16x8"),
    Setting("TensorFlow", "dynamic"),
    Setting("flatlite", "dynamic"),
]
# TensorFlow takes very long over int16x8, and flatlite over `--effort max`, on a large model.
SETTINGS_OF_PRETRAINED = [s for s in SETTINGS if s.mode != "int16x8" and s.effort == "normal"]


@dataclass(frozen=True)
class Task:
    name: str
    saved_model: Path
    calibration: Arrays
    test: Arrays
    judge: Callable[[np.ndarray, np.ndarray], str]  # Takes float's outputs, and then the file's.


def one_by_one(arrays: Arrays) -> Iterator[Arrays]:
    for rows in zip(*arrays.values(), strict=True):
        yield {name: row[None] for name, row in zip(arrays, rows, strict=True)}


def decibels(expected: np.ndarray, actual: np.ndarray) -> str:
    noise = np.sum((expected - actual) ** 2)
    return f"{10 * np.log10(np.sum(expected**2) / noise):.1f} dB" if noise else "exact"


def exported(folder: Path, make: Callable[[], keras.Model], example: Arrays) -> Path:
    """Saves the model for a batch of one, unless it is there already."""
    if (folder / "saved_model.pb").exists():
        return folder
    model = make()
    specs = [
        tf.TensorSpec((1, *array.shape[1:]), array.dtype, name) for name, array in example.items()
    ]

    def serve(*inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        given = dict(zip(example, inputs, strict=True)) if len(inputs) > 1 else inputs[0]
        return {"output": model(given, training=False)}

    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serving_default", serve, specs)
    archive.write_out(str(folder), verbose=False)
    return folder


def fashion_task(name: str, cache: Path) -> Task:
    calibration = {"image": fashion_models.load("train")[0][:CALIBRATION_SAMPLES]}
    images, labels = fashion_models.load("t10k")
    saved_model = ROOT / "testdata" / "fashion_cnn" / "model"
    if name != "cnn":
        saved_model = exported(cache / name, lambda: fashion_models.train(name), calibration)

    def judge(expected: np.ndarray, actual: np.ndarray) -> str:
        top1 = f"{100 * np.mean(actual.argmax(1) == labels):.2f}%"
        return top1 if actual is expected else f"{top1}, {decibels(expected, actual)}"

    return Task(name, saved_model, calibration, {"image": images}, judge)


def minilm_task(cache: Path) -> Task:
    sentences = minilm.sentences()
    calibration = minilm.tokenize(sentences[:CALIBRATION_SAMPLES])
    test = minilm.tokenize(sentences[CALIBRATION_SAMPLES : 2 * CALIBRATION_SAMPLES])

    def judge(expected: np.ndarray, actual: np.ndarray) -> str:
        lengths = np.linalg.norm(expected, axis=1) * np.linalg.norm(actual, axis=1)
        cosines = np.sum(expected * actual, axis=1) / np.maximum(lengths, 1e-30)
        return f"{cosines.mean():.4f}, least {cosines.min():.4f}"

    saved_model = exported(cache / "minilm", minilm.build, calibration)
    return Task("minilm", saved_model, calibration, test, judge)


def pretrained_task(name: str, cache: Path) -> Task:
    published, make_inputs, save, count = pretrained.MODELS[name]
    inputs = make_inputs(published, 2 * count)
    calibration, test = ({key: rows[i::2] for key, rows in inputs.items()} for i in (0, 1))
    if not (cache / name / "saved_model.pb").exists():
        save(cache / name, published, calibration)

    def judge(expected: np.ndarray, actual: np.ndarray) -> str:
        if expected.ndim > 2:
            return decibels(expected, actual)
        same = np.sum(expected.argmax(1) == actual.argmax(1))
        return f"{decibels(expected, actual)}, {same} of {len(expected)}"

    return Task(name, cache / name, calibration, test, judge)


def task_named(name: str, cache: Path) -> Task:
    if name in pretrained.MODELS:
        return pretrained_task(name, cache)
    return minilm_task(cache) if name == "minilm" else fashion_task(name, cache)


def convert_with_tensorflow(task: Task, mode: str) -> bytes:
    converter = tf.lite.TFLiteConverter.from_saved_model(str(task.saved_model), ["serving_default"])
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if mode != "dynamic":
        converter.representative_dataset = lambda: one_by_one(task.calibration)
    if mode == "int16x8":
        converter.target_spec.supported_ops = [
            tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8,
            tf.lite.OpsSet.TFLITE_BUILTINS,
        ]
    return bytes(converter.convert())


def convert(task: Task, setting: Setting, options: argparse.Namespace) -> Path:
    stem = f"{task.name}.{setting.converter}.{setting.mode}.{setting.effort}"
    file: Path = options.cache / f"{stem}.tflite"
    if setting.converter == "TensorFlow":
        if not file.exists():
            file.write_bytes(convert_with_tensorflow(task, setting.mode))
        return file
    command = [options.flatlite, "convert", task.saved_model, "-o", file]
    command += ["--quantize", setting.mode]
    if setting.mode.startswith("int"):
        samples = options.cache / f"{task.name}.npz"
        np.savez(samples, **task.calibration)
        command += ["--calibration", samples, "--effort", setting.effort]
    subprocess.run(command, check=True, stdout=sys.stderr)
    return file


def outputs_of(file: Path, task: Task) -> np.ndarray:
    runner = Interpreter(model_path=str(file)).get_signature_runner("serving_default")
    results = [output for sample in one_by_one(task.test) for output in runner(**sample).values()]
    return np.concatenate(results).astype(np.float64)


def column_of(task: Task, settings: list[Setting], options: argparse.Namespace) -> list[str]:
    """The task's cell for float, and for each setting."""
    expected = outputs_of(convert(task, FLOAT, options), task)
    cells = [task.judge(expected, expected)]
    for setting in settings:
        try:
            cells.append(task.judge(expected, outputs_of(convert(task, setting, options), task)))
        except (RuntimeError, ConverterError) as error:
            print(f"{task.name}, {setting}: {error}", file=sys.stderr)
            cells.append("fails")
    return cells


def main() -> None:
    own = ["cnn", *fashion_models.BODIES, "minilm"]
    names = [*own, *pretrained.MODELS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=names, default=names)
    parser.add_argument("--flatlite", type=Path, default=ROOT / "build" / "flatlite")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/flatlite/quantization")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)

    for group, settings in ((own, SETTINGS), (list(pretrained.MODELS), SETTINGS_OF_PRETRAINED)):
        chosen = [name for name in options.models if name in group]
        if not chosen:
            continue
        columns = [["float", *map(str, settings)]]
        columns += [column_of(task_named(n, options.cache), settings, options) for n in chosen]
        for row in (["", *chosen], ["---"] * len(columns), *zip(*columns, strict=True)):
            print(f"| {' | '.join(row)} |")
        print(flush=True)


if __name__ == "__main__":
    main()
