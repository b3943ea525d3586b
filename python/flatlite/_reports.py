"""The types of results. They are the program's JSON, which docs/json.md explains."""

from __future__ import annotations

from typing import Any, TypedDict


class Quantization(TypedDict):
    scale: float
    zero_point: int


class Tensor(TypedDict):
    name: str
    type: str
    shape: list[int] | None
    quantization: Quantization | None


class Signature(TypedDict):
    name: str
    inputs: list[Tensor]
    outputs: list[Tensor]


class File(TypedDict):
    bytes: int
    constant_bytes: int
    arena_bytes: int | None
    variables: int
    signatures: list[Signature]
    operators: list[dict[str, Any]]
    layers: list[dict[str, Any]]


class OutputAccuracy(TypedDict):
    signature: str
    name: str
    sqnr: float | None
    max_error: float
    elements: int
    unequal: int
    top1_agreement: float | None
    agreement: dict[str, int] | None
    deciding_sqnr: float | None
    judged_sqnr: float | None
    too_few_samples: bool
    other_sizes: int
    labels: dict[str, Any] | None


class Accuracy(TypedDict):
    samples: int
    held_out: bool
    outputs: list[OutputAccuracy]
    layers: list[dict[str, Any]]


class ConversionReport(TypedDict):
    model: str
    output: str
    quantize: str
    file: File
    min_runtime_version: str
    micro_arena_bytes: int | None
    cmsis_nn_arena_bytes: int | None
    fitting: dict[str, Any] | None
    accelerator: str
    fallbacks: list[dict[str, str]]
    composites: int
    quantized_composites: int
    calibration_samples: int
    available_samples: int | None
    input_ranges: list[dict[str, Any]]
    repair: dict[str, Any] | None
    methods: list[str]
    in_float: list[dict[str, str]]
    in_int8: list[dict[str, str]]
    accuracy: Accuracy | None
    verification: Accuracy | None
    expectation: Accuracy | None
    files_read: list[str]
    files_written: list[str]


class SavedModel(TypedDict):
    tensorflow_version: str
    tags: list[str]
    tag_sets: list[list[str]]
    signatures: list[Signature]
    graph_bytes: int
    checkpoint_bytes: int


class Inspection(TypedDict):
    saved_model: SavedModel | None
    file: File | None
    refusal: dict[str, Any] | None


class Benchmark(TypedDict):
    signature: str
    inputs: list[Tensor]
    threads: int
    runs: int
    first_seconds: float
    min_seconds: float
    median_seconds: float
    p90_seconds: float
    arena_bytes: int
    scratch_bytes: int
    operators: list[dict[str, Any]]
    layers: list[dict[str, Any]]
