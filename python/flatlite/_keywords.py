"""Written by scripts/python_keywords.py. Each keyword is the flag of the same name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypedDict

from ._program import StrPath


class ConvertOptions(TypedDict, total=False):
    target: Literal["litert", "micro", "gpu", "ethos-u"]
    min_runtime: StrPath
    unroll: bool
    state_as_io: bool
    strip: bool
    labels: StrPath
    threads: int
    signature: str | Iterable[str]
    tags: str | Iterable[str]
    input_shape: Mapping[str, Sequence[int | None]]
    batch_size: int
    cut_input: Mapping[str, str]
    cut_output: Mapping[str, str]
    quantize: Literal["none", "float16", "weights", "dynamic", "int8", "int16x8", "int4"]
    block_size: int
    max_samples: int
    io_type: Literal["float32", "int8", "uint8", "int16"]
    input_type: Literal["float32", "int8", "uint8", "int16"]
    output_type: Literal["float32", "int8", "uint8", "int16"]
    effort: Literal["normal", "max"]
    integer_only: bool
    keep_float: str | Iterable[str]
    per_tensor: str | Iterable[str]
    int8_weights: str | Iterable[str]
    int4_weights: str | Iterable[str]
    quantize_layer: str | Iterable[str]
    image_mean: float | Sequence[float]
    image_std: float | Sequence[float]
    image_resize: Literal["stretch", "crop"]
    image_channels: Literal["rgb", "bgr"]
    max_size: int | str
    max_arena: int | str
    min_sqnr: float
    max_accuracy_drop: float
    verify: bool
    expect: StrPath
    expect_input: StrPath
    expect_sqnr: float
    emit_c: str
    report: StrPath
    depfile: StrPath
    dump_ir: StrPath
    summary: StrPath


class RunOptions(TypedDict, total=False):
    signature: str
    max_samples: int
    kernels: Literal["fast", "reference"]
    threads: int
    max_loop_iterations: int
    image_mean: float | Sequence[float]
    image_std: float | Sequence[float]
    image_resize: Literal["stretch", "crop"]
    image_channels: Literal["rgb", "bgr"]


class CompareOptions(TypedDict, total=False):
    tags: str | Iterable[str]
    signature: str
    max_samples: int
    kernels: Literal["fast", "reference"]
    threads: int
    max_loop_iterations: int
    image_mean: float | Sequence[float]
    image_std: float | Sequence[float]
    image_resize: Literal["stretch", "crop"]
    image_channels: Literal["rgb", "bgr"]


class BenchOptions(TypedDict, total=False):
    runs: int
    signature: str
    kernels: Literal["fast", "reference"]
    threads: int
    max_loop_iterations: int
    image_mean: float | Sequence[float]
    image_std: float | Sequence[float]
    image_resize: Literal["stretch", "crop"]
    image_channels: Literal["rgb", "bgr"]


class SelectionOptions(TypedDict, total=False):
    signature: str | Iterable[str]
    tags: str | Iterable[str]
    input_shape: Mapping[str, Sequence[int | None]]
    batch_size: int
    cut_input: Mapping[str, str]
    cut_output: Mapping[str, str]


SWITCHES = {
    "integer_only",
    "state_as_io",
    "strip",
    "unroll",
    "verify",
}

REPEATED = {
    "cut_input",
    "cut_output",
    "input_shape",
    "int4_weights",
    "int8_weights",
    "keep_float",
    "labels",
    "per_tensor",
    "quantize_layer",
    "signature",
}
