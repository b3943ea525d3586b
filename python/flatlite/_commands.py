"""The subcommands as functions."""

from __future__ import annotations

import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._errors import FlatliteWarning, UsageError, error_from_json
from ._keywords import ConvertOptions, RunOptions, SelectionOptions
from ._options import to_flags
from ._program import StrPath, call
from ._reports import ConversionReport, Inspection
from ._samples import InputNames, Samples, write_samples

if TYPE_CHECKING:
    from typing_extensions import Unpack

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
    """Converts a SavedModel, or a float .tflite file, and writes `output`.

    `calibration` serves the signatures that have no samples of their own, and `validation`
    is only measured on. Raises flatlite.Error, leaving an existing output untouched.
    """
    flags = ["--output", os.fspath(output), *to_flags(options, ConvertOptions.__annotations__)]
    sources: list[tuple[str | None, Samples | None]] = [(None, calibration)]
    sources += (calibration_by_signature or {}).items()
    most = options.get("max_samples")
    limit = _DEFAULT_MAX_SAMPLES if most is None else most or None
    input_names = _input_names(model, options)
    with scratch_folder() as scratch:
        for index, (signature, samples) in enumerate(sources):
            if samples is None:
                continue
            folder = scratch / f"calibration{index or ''}"
            paths = write_samples(samples, folder, input_names, limit, signature, spread=True)
            for owner, path in paths.items():
                flags += ["--calibration", path if owner is None else f"{owner}={path}"]
        if validation is not None:
            paths = write_samples(validation, scratch / "validation", input_names, None, None)
            for owner, path in paths.items():
                flags += ["--validation", path if owner is None else f"{owner}={path}"]
        report: ConversionReport = call("convert", model, flags)
    report["files_read"] = [f for f in report["files_read"] if scratch not in Path(f).parents]
    return report


def run(
    model: StrPath | bytes, samples: Samples | None = None, **options: Unpack[RunOptions]
) -> dict[str, NDArray[Any]]:
    """Feeds the samples in order to a .tflite model, given as a path or as its bytes.

    Returns an array for each output, laid out as the inputs were, or "name/0", "name/1" and so on
    where an output's shape varies.
    """
    flags = to_flags(options, RunOptions.__annotations__)
    signature = options.get("signature")
    with scratch_folder() as scratch:
        if isinstance(model, (bytes, bytearray, memoryview)):
            (scratch / "model.tflite").write_bytes(model)
            model = scratch / "model.tflite"
        if samples is not None:
            limit = options.get("max_samples") or None
            names = _input_names(model, {})
            paths = write_samples(samples, scratch / "samples", names, limit, signature)
            if list(paths) != [signature]:
                raise UsageError("a run calls one signature. Name it with signature=")
            flags += ["--input", paths[signature]]
        results = scratch / "outputs.npz"
        call("run", model, [*flags, "--output", str(results)])
        with np.load(results) as arrays:
            return dict(arrays)


def inspect(model: StrPath, **options: Unpack[SelectionOptions]) -> Inspection:
    """Describes a SavedModel or a .tflite file: signatures, operators, and whether it converts."""
    flags = to_flags(options, SelectionOptions.__annotations__)
    inspection: Inspection = call("inspect", model, flags)
    return inspection


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="flatlite-") as folder:
        yield Path(folder)


def _input_names(model: StrPath, options: Mapping[str, Any]) -> InputNames:
    """Looks at the model only once a sample needs it, since that costs a conversion."""
    by_signature: dict[str | None, list[str]] = {}

    def input_names(signature: str | None) -> list[str]:
        if not by_signature:
            selection: Any = {k: options.get(k) for k in SelectionOptions.__annotations__}
            with warnings.catch_warnings():  # The command that follows gives those that matter.
                warnings.simplefilter("ignore", FlatliteWarning)
                found = inspect(model, **selection)
            if found["file"] is None:
                raise error_from_json(found["refusal"] or {})
            for each in found["file"]["signatures"]:
                by_signature[each["name"]] = [tensor["name"] for tensor in each["inputs"]]
                by_signature.setdefault(None, by_signature[each["name"]])
        if signature not in by_signature:
            raise UsageError(f"the model has no signature '{signature}'")
        return by_signature[signature]

    return input_names
