"""The subcommands as functions."""

from __future__ import annotations

import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

import numpy as np
from numpy.typing import NDArray

from ._errors import FlatliteWarning, UsageError, error_from_json
from ._inputs import Ordering, by_position, by_shape_and_type
from ._keywords import BenchOptions, CompareOptions, ConvertOptions, RunOptions, SelectionOptions
from ._options import to_flags
from ._program import StrPath, call
from ._reports import Accuracy, Benchmark, ConversionReport, Inspection, Tensor
from ._samples import Samples, write_samples

if TYPE_CHECKING:
    from typing_extensions import Unpack

# A path, or the bytes of a .tflite file.
Model = Union[StrPath, bytes]

_DEFAULT_MAX_SAMPLES = 512  # Of `flatlite convert`.


def convert(
    model: StrPath,
    output: StrPath,
    *,
    calibration: Samples | None = None,
    calibration_by_signature: Mapping[str, Samples] | None = None,
    validation: Samples | None = None,
    **options: Unpack[ConvertOptions],
) -> ConversionReport:
    """Converts a SavedModel, or a .tflite file, and writes `output`.

    `calibration` serves the signatures that have no samples of their own, and `validation`
    is only measured on. Raises flatlite.Error, leaving an existing output untouched.
    """
    sources: dict[str | None, Samples | None] = {None: calibration}
    sources.update((calibration_by_signature or {}).items())
    inspection = LazyInspection(model, options)
    return convert_inspected(inspection, output, sources, validation, by_shape_and_type, options)


def convert_inspected(
    model: LazyInspection,
    output: StrPath,
    calibration: Mapping[str | None, Samples | None],
    validation: Samples | None,
    ordering: Ordering,
    options: ConvertOptions,
) -> ConversionReport:
    flags = ["--output", os.fspath(output), *to_flags(options, ConvertOptions.__annotations__)]
    most = options.get("max_samples")
    limit = _DEFAULT_MAX_SAMPLES if most is None else most or None
    with scratch_folder() as scratch:
        for index, (signature, samples) in enumerate(calibration.items()):
            if samples is None:
                continue
            folder = scratch / f"calibration{index or ''}"
            paths = write_samples(
                samples, folder, model.inputs, ordering, limit, signature, spread=True
            )
            for owner, path in paths.items():
                flags += ["--calibration", path if owner is None else f"{owner}={path}"]
        if validation is not None:
            paths = write_samples(validation, scratch / "validation", model.inputs, ordering, None)
            for owner, path in paths.items():
                flags += ["--validation", path if owner is None else f"{owner}={path}"]
        report: ConversionReport = call("convert", [model.path], flags)
    report["files_read"] = [f for f in report["files_read"] if scratch not in Path(f).parents]
    return report


def run(
    model: Model, samples: Samples | None = None, **options: Unpack[RunOptions]
) -> dict[str, NDArray[Any]]:
    """Feeds the samples in order to a .tflite model.

    Returns an array for each output, laid out as the inputs were, or "name/0", "name/1" and so on
    where an output's shape varies. For a folder, "sample_files" names each result's file.
    """
    flags = to_flags(options, RunOptions.__annotations__)
    with scratch_folder() as scratch:
        path = _path_of(model, scratch / "model.tflite")
        flags += _input_flags(samples, LazyInspection(path, {}), options, scratch)
        results = scratch / "outputs.npz"
        call("run", [path], [*flags, "--output", str(results)])
        with np.load(results) as arrays:
            outputs = dict(arrays)
    # The files that held an iterable's samples are gone, and their names mean nothing.
    if scratch.name.encode() in outputs.get("sample_files", np.empty(0)).tobytes():
        del outputs["sample_files"]
    return outputs


def inspect(model: Model, **options: Unpack[SelectionOptions]) -> Inspection:
    """Describes a SavedModel or a .tflite file: signatures, operators, and whether it converts."""
    flags = to_flags(options, SelectionOptions.__annotations__)
    with scratch_folder() as scratch:
        inspection: Inspection = call("inspect", [_path_of(model, scratch / "model.tflite")], flags)
    return inspection


def compare(
    expected: Model,
    actual: Model,
    samples: Samples | None = None,
    **options: Unpack[CompareOptions],
) -> Accuracy:
    """Measures how far `actual` is from `expected`, on the samples or else on random numbers."""
    flags = to_flags(options, CompareOptions.__annotations__)
    with scratch_folder() as scratch:
        paths = [_path_of(expected, scratch / "a.tflite"), _path_of(actual, scratch / "b.tflite")]
        model = LazyInspection(paths[0], {"tags": options.get("tags")})
        flags += _input_flags(samples, model, options, scratch)
        accuracy: Accuracy = call("compare", paths, flags)
    return accuracy


def bench(
    model: Model, samples: Samples | None = None, **options: Unpack[BenchOptions]
) -> Benchmark:
    """Times a .tflite model on the first sample, or else on random numbers."""
    flags = to_flags(options, BenchOptions.__annotations__)
    with scratch_folder() as scratch:
        path = _path_of(model, scratch / "model.tflite")
        first = {**options, "max_samples": 1}
        flags += _input_flags(samples, LazyInspection(path, {}), first, scratch)
        benchmark: Benchmark = call("bench", [path], flags)
    return benchmark


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="flatlite-") as folder:
        yield Path(folder)


class LazyInspection:
    """Looks at a model only once that is needed, since it costs a conversion."""

    def __init__(self, path: StrPath, options: Mapping[str, Any]) -> None:
        self.path = path
        self._selection: Any = {key: options.get(key) for key in SelectionOptions.__annotations__}

    def inputs(self, signature: str | None) -> Sequence[Tensor]:
        described = self._found["file"] or self._found["saved_model"]
        for each in described["signatures"] if described else ():
            if signature in (None, each["name"]):
                return each["inputs"]
        if self._found["refusal"]:
            raise error_from_json(self._found["refusal"])
        raise UsageError(f"the model has no signature '{signature}'")

    def layers(self) -> Sequence[Mapping[str, Any]]:
        """Of the file that it converts to without options."""
        if self._found["file"] is None:
            raise error_from_json(self._found["refusal"] or {})
        return self._found["file"]["layers"]

    @cached_property
    def _found(self) -> Inspection:
        with warnings.catch_warnings():  # The command that follows gives those that matter.
            warnings.simplefilter("ignore", FlatliteWarning)
            return inspect(self.path, **self._selection)


def _path_of(model: Model, place: Path) -> StrPath:
    if not isinstance(model, (bytes, bytearray, memoryview)):
        return model
    place.write_bytes(model)
    return place


def _input_flags(
    samples: Samples | None, model: LazyInspection, options: Mapping[str, Any], scratch: Path
) -> list[str]:
    if samples is None:
        return []
    signature, limit = options.get("signature"), options.get("max_samples") or None
    paths = write_samples(samples, scratch / "samples", model.inputs, by_position, limit, signature)
    if list(paths) != [signature]:
        raise UsageError("a run calls one signature. Name it with signature=")
    return ["--input", paths[signature]]
