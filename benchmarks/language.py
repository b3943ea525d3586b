#!/usr/bin/env python3
"""Compares quantized transformers from flatlite, ai-edge-quantizer and TensorFlow, as Markdown.

Every file runs in LiteRT, on text that calibration never saw. Models and the peers' files are made
once and kept. Run it with a Python that has benchmarks/requirements.txt, and ai-edge-quantizer.
"""

import argparse
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import minilm
import numpy as np
import pretrained
import tensorflow as tf
import transformers
from ai_edge_litert.interpreter import Interpreter
from ai_edge_quantizer import quantizer, recipe

ROOT = Path(__file__).resolve().parent.parent
DECODER = "distilbert/distilgpt2"
DECODER_LENGTH = 128

Arrays = dict[str, np.ndarray]  # By input. The first axis counts samples.


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted: np.ndarray = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def divergence(expected: np.ndarray, actual: np.ndarray) -> float:
    expected, actual = log_softmax(expected), log_softmax(actual)
    return float(np.mean(np.sum(np.exp(expected) * (expected - actual), -1)))


def cosine(expected: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sum(expected * actual) / np.linalg.norm(expected) / np.linalg.norm(actual))


def encoder_inputs() -> Arrays:
    return pretrained.sentences(minilm.NAME, 300)


def save_encoder(folder: Path, example: Arrays) -> None:
    model = pretrained.load(transformers.TFAutoModel, minilm.NAME)

    def serve(ids: Any, mask: Any) -> Any:
        states = model(ids, attention_mask=mask).last_hidden_state
        total = tf.reduce_sum(states * tf.cast(mask, tf.float32)[..., None], 1)
        return tf.math.l2_normalize(total, -1)

    pretrained.save(folder, model, serve, example)


def decoder_inputs() -> Arrays:
    ids = transformers.AutoTokenizer.from_pretrained(DECODER)(
        " ".join(minilm.sentences())
    ).input_ids
    return {"ids": np.array(ids[: 48 * DECODER_LENGTH], np.int32).reshape(-1, DECODER_LENGTH)}


def save_decoder(folder: Path, example: Arrays) -> None:
    model = pretrained.load(transformers.TFAutoModelForCausalLM, DECODER)
    pretrained.save(folder, model, lambda ids: model(ids, use_cache=False).logits, example)


@dataclass(frozen=True)
class Task:
    name: str
    inputs: Callable[[], Arrays]
    save: Callable[[Path, Arrays], None]
    quality: Callable[[np.ndarray, np.ndarray], float]
    calibration_samples: int
    sizes: tuple[str, str]  # For --max-size: by rows, and in blocks.


TASKS = [
    Task("minilm", encoder_inputs, save_encoder, cosine, 100, ("12.3MB", "13MB")),
    Task("distilgpt2", decoder_inputs, save_decoder, divergence, 32, ("63MB", "67MB")),
]


def peer_files(folder: Path, plain: Path) -> Iterator[tuple[str, Path]]:
    file = folder / "tensorflow.dynamic.tflite"
    if not file.exists():
        converter = tf.lite.TFLiteConverter.from_saved_model(str(folder / "saved_model"))
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        file.write_bytes(converter.convert())
    yield "TensorFlow dynamic", file
    # It gets our float file, since it fails on the tied table in TensorFlow's.
    for label, name in [
        ("dynamic", "dynamic_wi8_afp32"),
        ("int4", "dynamic_wi4_afp32"),
        ("int4, blocks of 32", "dynamic_wi4b32_afp32"),
    ]:
        file = folder / f"{name}.tflite"
        if not file.exists():
            result = quantizer.Quantizer(str(plain), getattr(recipe, name)()).quantize()
            file.write_bytes(result.quantized_model)
        yield f"ai-edge-quantizer {label}", file


def our_files(program: Path, folder: Path, task: Task) -> Iterator[tuple[str, Path]]:
    samples = ["--calibration", str(folder / "calibration.npz")]
    settings = {
        "float": [],
        "flatlite dynamic": ["--quantize", "dynamic", *samples],
        "flatlite int4": ["--quantize", "int4", "--max-size", task.sizes[0], *samples],
        "flatlite int4, blocks of 32": [
            "--quantize",
            "int4",
            "--block-size",
            "32",
            "--max-size",
            task.sizes[1],
            *samples,
        ],
    }
    for index, (label, flags) in enumerate(settings.items()):
        file = folder / f"flatlite.{index}.tflite"
        command = [str(program), "convert", str(folder / "saved_model"), "-o", str(file), *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        yield label, file


def measure(task: Task, file: Path, plain: Path, tests: list[Arrays]) -> str:
    runners = [
        Interpreter(str(each), num_threads=1).get_signature_runner() for each in (plain, file)
    ]
    figures, times = [], []
    for sample in tests:
        outputs, seconds = [], []
        for run in runners:
            start = time.process_time()
            outputs.append(run(**sample)["output"])
            seconds.append(time.process_time() - start)
        figures.append(task.quality(*outputs))
        times.append(seconds)
    float_time, own_time = np.min(times, axis=0)
    return (
        f"{file.stat().st_size / 1e6:.1f} MB | {np.mean(figures):.4f} | {own_time / float_time:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "flatlite")
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "language")
    arguments = parser.parse_args()

    cells: dict[str, list[str]] = {}
    for task in TASKS:
        folder, inputs = arguments.work / task.name, task.inputs()
        if not (folder / "saved_model").exists():
            task.save(folder / "saved_model", inputs)
        count = task.calibration_samples
        calibration: dict[str, Any] = {name: rows[:count] for name, rows in inputs.items()}
        np.savez(folder / "calibration.npz", **calibration)
        tests = [
            {name: rows[i : i + 1] for name, rows in inputs.items()}
            for i in range(count, len(inputs["ids"]))
        ]
        files = dict(our_files(arguments.program, folder, task))
        files.update(peer_files(folder, files["float"]))
        for label, file in files.items():
            cells.setdefault(label, []).append(measure(task, file, files["float"], tests))

    print(
        "| |", " | ".join(f"`{task.name}` | {task.quality.__name__} | time" for task in TASKS), "|"
    )
    print("|---" * (1 + 3 * len(TASKS)) + "|")
    for label, row in cells.items():
        print(f"| {label} |", " | ".join(row), "|")


if __name__ == "__main__":
    main()
