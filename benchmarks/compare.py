#!/usr/bin/env python3
"""Compares flatlite with TensorFlow's converter and with LiteRT, and prints Markdown tables.

Run it on a quiet machine, with a Python that has tensorflow-cpu and ai-edge-litert.
"""

# A child's peak memory starts from its parent's, so this process imports nothing large.
import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NETWORKS = ["MobileNetV2", "MobileNetV3Small", "ResNet50", "ViTTiny"]
MODES = {"float32": "none", "int8": "int8"}
TIMING_SECONDS = 0.3  # Of each turn in a round of latency.
PEERS = ["tensorflow-cpu", "ai-edge-litert"]


@dataclass(frozen=True)
class Finished:
    seconds: float
    mebibytes: float
    output: str


def run(*command: object) -> Finished:
    """Runs a process, and shows its messages only if it fails."""
    words = [str(word) for word in command]
    with (
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as messages,
    ):
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=output, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            messages.seek(0)
            sys.exit(f"{messages.read()}\nfailed: {' '.join(words)}")
        output.seek(0)
        bytes_per_unit = 1 if sys.platform == "darwin" else 1024
        return Finished(seconds, usage.ru_maxrss * bytes_per_unit / 2**20, output.read())


def peer(*step: object) -> Finished:
    return run(sys.executable, ROOT / "benchmarks" / "peers.py", *step)


def reported_seconds(step: Finished) -> float:
    return float(step.output.split()[-1])


@dataclass(frozen=True)
class Case:
    """One network in one mode."""

    network: str
    mode: str
    folder: Path

    @property
    def saved_model(self) -> Path:
        return self.folder / "saved_model"

    @property
    def samples(self) -> Path:
        return self.folder / "samples.npy"

    def file(self, converter: str) -> Path:
        return self.folder / f"{converter}.{self.mode}.tflite"


def seconds_to_copy(file: Path) -> float:
    """What the disk alone takes to replace a file of this size as safely as flatlite does."""
    start = time.perf_counter()
    pending = shutil.copyfile(file, file.with_suffix(".pending"))
    sync(pending)
    sync(pending.replace(file).parent)
    return time.perf_counter() - start


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def conversion_row(case: Case, options: argparse.Namespace) -> list[str]:
    samples = [case.samples] if case.mode == "int8" else []
    theirs = peer("convert", case.saved_model, case.file("tensorflow"), *samples)
    command = [options.flatlite, "convert", case.saved_model, "-o", case.file("flatlite")]
    command += ["--quantize", MODES[case.mode], *(f"--calibration={file}" for file in samples)]
    ours = [run(*command) for _ in range(options.rounds)]
    seconds = statistics.median(each.seconds for each in ours)
    mebibytes = max(each.mebibytes for each in ours)
    copy = statistics.median(seconds_to_copy(case.file("flatlite")) for _ in ours)
    return [
        f"{reported_seconds(theirs):.1f} s",
        f"{seconds:.3f} s",
        f"{reported_seconds(theirs) / seconds:.0f}x",
        f"{copy:.3f} s",
        f"{theirs.mebibytes:.0f} MiB",
        f"{mebibytes:.0f} MiB",
        f"{theirs.mebibytes / mebibytes:.1f}x",
    ]


def latency_row(case: Case, options: argparse.Namespace) -> list[str]:
    def in_litert(converter: str, threads: int, runs: int) -> float:
        return reported_seconds(peer("latency", case.file(converter), case.samples, threads, runs))

    def in_flatlite(threads: int, runs: int) -> float:
        command = [options.flatlite, "bench", case.file("flatlite"), "--input", case.samples]
        report = json.loads(run(*command, "--threads", threads, "--runs", runs, "--json").output)
        return float(report["result"]["median_seconds"])

    runs = max(5, round(TIMING_SECONDS / in_litert("tensorflow", 1, 2)))
    # The rivals take turns, so that a busy spell does not fall on one of them alone.
    rounds = [
        [
            in_litert("tensorflow", 1, runs),
            in_litert("flatlite", 1, runs),
            in_flatlite(1, runs),
            in_litert("flatlite", options.threads, runs),
            in_flatlite(options.threads, runs),
        ]
        for _ in range(options.rounds)
    ]
    their_file, litert, ours, litert_shared, ours_shared = map(min, zip(*rounds, strict=True))
    return [
        f"{their_file * 1e3:.2f} ms",
        f"{litert * 1e3:.2f} ms",
        f"{litert / their_file:.2f}",
        f"{ours * 1e3:.2f} ms",
        f"{ours / litert:.2f}",
        f"{litert / litert_shared:.2f}x",
        f"{ours / ours_shared:.2f}x",
    ]


def print_table(
    title: str,
    columns: Sequence[str],
    cases: Iterable[Case],
    row: Callable[[Case], list[str]],
) -> None:
    print(f"\n{title}\n")
    print(f"| Network | Mode | {' | '.join(columns)} |")
    print(f"|---|---|{'---:|' * len(columns)}", flush=True)
    for case in cases:
        print(f"| {case.network} | {case.mode} | {' | '.join(row(case))} |", flush=True)


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    try:
        versions = ", ".join(f"{name} {metadata.version(name)}" for name in PEERS)
    except metadata.PackageNotFoundError:
        sys.exit(f"this Python lacks the peers: pip install {' '.join(PEERS)}")
    return f"{names[0] if names else platform.machine()}, {os.cpu_count()} processors; {versions}."


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("networks", nargs="*", default=NETWORKS, help="ViTTiny, or names in keras.applications")
    add(
        "--modes",
        nargs="+",
        choices=list(MODES),
        default=list(MODES),
        help="what to convert to",
    )
    add("--samples", type=int, default=64, help="images to calibrate on")
    add(
        "--rounds",
        type=int,
        default=3,
        help="how often to repeat the short measurements",
    )
    add("--threads", type=int, default=2, help="for the speed-up over one thread")
    add("--flatlite", type=Path, default=ROOT / "build" / "flatlite", help="the program")
    add(
        "--work",
        type=Path,
        default=ROOT / "build" / "compare",
        help="keeps the exported models",
    )
    options = parser.parse_args()
    if not options.flatlite.is_file():
        parser.error(f"{options.flatlite} does not exist: build it, or give --flatlite")
    if min(options.samples, options.rounds, options.threads) < 1:
        parser.error("--samples, --rounds and --threads must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    print(describe_machine(), flush=True)
    cases = [
        Case(network, mode, options.work / f"{network}-{options.samples}")
        for mode in options.modes
        for network in options.networks
    ]
    for case in cases:
        if not (case.saved_model / "saved_model.pb").exists():
            case.folder.mkdir(parents=True, exist_ok=True)
            peer("export", case.network, case.saved_model, case.samples, options.samples)

    print_table(
        f"Conversion, with {options.samples} samples for int8. TensorFlow's time omits its import.",
        [
            "TensorFlow",
            "flatlite",
            "Times faster",
            "Copying the result",
            "TensorFlow's memory",
            "flatlite's memory",
            "Times less",
        ],
        cases,
        lambda case: conversion_row(case, options),
    )
    print_table(
        f"Latency on one thread, and the speed-up on {options.threads}.",
        [
            "TensorFlow's file in LiteRT",
            "flatlite's file in LiteRT",
            "flatlite's file over TensorFlow's",
            "flatlite's runtime",
            "Runtime over LiteRT",
            "LiteRT's speed-up",
            "flatlite's speed-up",
        ],
        cases,
        lambda case: latency_row(case, options),
    )


if __name__ == "__main__":
    main()
