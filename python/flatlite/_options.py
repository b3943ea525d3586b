"""Keyword options. Each is the flag of the same name, which the command reference explains."""

from __future__ import annotations

import difflib
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from ._errors import UsageError
from ._program import StrPath

IoType = Literal["float32", "int8", "uint8", "int16"]
QuantizeMode = Literal["none", "float16", "weights", "dynamic", "int8", "int16x8"]


class _SharedOptions(TypedDict, total=False):
    threads: int
    max_samples: int
    image_mean: float | Sequence[float]
    image_std: float | Sequence[float]
    image_resize: Literal["stretch", "crop"]
    image_channels: Literal["rgb", "bgr"]


class RunOptions(_SharedOptions, total=False):
    signature: str
    kernels: Literal["fast", "reference"]
    max_loop_iterations: int


class SelectionOptions(TypedDict, total=False):
    signature: str | Iterable[str]
    tags: str | Iterable[str]
    input_shape: Mapping[str, Sequence[int | None]]
    batch_size: int
    cut_input: Mapping[str, str]
    cut_output: Mapping[str, str]


class ConvertOptions(_SharedOptions, SelectionOptions, total=False):
    target: Literal["litert", "micro"]
    unroll: bool
    state_as_io: bool
    strip: bool

    quantize: QuantizeMode
    io_type: IoType
    input_type: IoType
    output_type: IoType
    effort: Literal["normal", "max"]
    integer_only: bool
    keep_float: str | Iterable[str]
    per_tensor: str | Iterable[str]
    quantize_layer: str | Iterable[str]

    max_size: int | str
    max_arena: int | str
    min_sqnr: float
    max_accuracy_drop: float
    verify: bool
    expect: StrPath
    expect_input: StrPath
    expect_sqnr: float

    emit_c: StrPath
    report: StrPath
    depfile: StrPath
    summary: StrPath
    dump_ir: StrPath


_SWITCHES = {"unroll", "state_as_io", "strip", "integer_only", "verify"}
_REPEATED = {"signature", "keep_float", "per_tensor", "quantize_layer"}


def to_flags(options: Mapping[str, Any], known: Collection[str]) -> list[str]:
    """In the order given, which matters to rules. None leaves an option at its default."""
    flags = []
    for name, value in options.items():
        if name not in known:
            hints = [f" Did you mean '{n}'?" for n in difflib.get_close_matches(name, known, 1)]
            raise UsageError(f"there is no option '{name}'.{''.join(hints)}")
        flag = "--" + name.replace("_", "-")
        if value is None:
            continue
        if name in _SWITCHES:
            if not isinstance(value, (bool, np.bool_)):
                raise UsageError(f"{name} is True or False, not {value!r}")
            flags += [flag] if value else []
        elif isinstance(value, Mapping):
            for key, item in value.items():
                flags += [flag, f"{key}={_text(item)}"]
        else:
            for item in _items(value) if name in _REPEATED else [value]:
                flags += [flag, _text(item)]
    return flags


def _items(value: Any) -> list[Any]:
    if isinstance(value, (str, bytes)) or not np.iterable(value):
        return [value]
    # A set's order changes from run to run.
    return sorted(value) if isinstance(value, (set, frozenset)) else list(value)


def _text(value: Any) -> str:
    return ",".join(
        os.fsdecode(item) if isinstance(item, (bytes, os.PathLike)) else str(item)
        for item in _items(value)
    )
