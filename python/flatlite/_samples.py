"""Writes arrays and generators as the files of samples that the program reads."""

from __future__ import annotations

import os
import random
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Callable, Optional, Union

import numpy as np
from numpy.typing import NDArray

from ._errors import UsageError, warn
from ._program import StrPath

# A path; an array of all samples, or one for each input; or samples one at a time.
Samples = Union[
    StrPath, NDArray[Any], Mapping[str, Any], Iterable[Any], Callable[[], Iterable[Any]]
]

# Gives the names of a signature's inputs by position. None is the default signature.
InputNames = Callable[[Optional[str]], Sequence[str]]

# An only input takes an only array, whatever its name.
_UNNAMED = "arr_0"

# A generator may be endless, so samples are spread over no more of it than this.
_MOST_READ = 1 << 16


class _SpreadFiles:
    """Keeps files for `limit` samples, evenly spread over a stream whose length is not yet known.

    It holds one from each stretch of the stream, and doubles the stretches when there are too many.
    Each is at a seeded random place, since a fixed stride could meet only one of several classes
    that take turns.
    """

    def __init__(self, folder: Path, limit: int | None) -> None:
        folder.mkdir()
        self.folder = folder
        self.seen = 0
        self._limit = limit
        self._files: list[Path] = []
        self._stretch = 1
        self._wanted = 0
        self._random = random.Random(0)

    def next_file(self) -> Path | None:
        """Where to write the stream's next sample, if it is to be kept."""
        index = self.seen
        self.seen += 1
        if self._limit and index == 2 * self._limit * self._stretch:
            self._thin(self._limit)
            self._stretch *= 2
        if index % self._stretch == 0:
            self._wanted = index + self._random.randrange(self._stretch)
        if index != self._wanted:
            return None
        self._files.append(self.folder / f"{index}.npz")
        return self._files[-1]

    def finish(self) -> str:
        # A set that is still whole is left to the program, which then reports its true size.
        if self._limit and self._stretch > 1:
            self._thin(self._limit)
        return str(self.folder)

    def _thin(self, count: int) -> None:
        files, total = self._files, len(self._files)
        self._files = [
            self._random.choice(files[i * total // count : (i + 1) * total // count])
            for i in range(count)
        ]
        for file in set(files) - set(self._files):
            file.unlink()


def write_samples(
    samples: Samples,
    folder: Path,
    input_names: InputNames,
    limit: int | None,
    signature: str | None = None,
    *,
    spread: bool = False,
) -> dict[str | None, str]:
    """Returns a path for `signature`, or for each signature that the samples name themselves.

    A generator is read once, with one sample in memory. Of its samples, the first `limit` are
    kept, or as many that are `spread` over it. With a limit, it may be endless.
    """
    if isinstance(samples, (str, os.PathLike)):
        return {signature: os.fspath(samples)}
    folder.mkdir()
    if isinstance(samples, Mapping) or hasattr(samples, "__array__"):
        file = folder / "all.npz"
        _write_npz(file, samples if isinstance(samples, Mapping) else {_UNNAMED: samples})
        return {signature: str(file)}

    stream = samples() if callable(samples) else samples
    if not isinstance(stream, Iterable):
        raise UsageError(
            "samples are a path, an array, a dict of arrays or a generator, "
            f"not {type(stream).__name__}"
        )
    most = max(limit, _MOST_READ) if limit and spread else limit
    kept: dict[str | None, _SpreadFiles] = {}
    item: Any
    for item in stream:
        owner, sample = item if _names_signature(item) else (signature, item)
        if owner not in kept:
            kept[owner] = _SpreadFiles(folder / str(len(kept)), limit)
        if spread and owner == signature and kept[owner].seen == most:
            warn(f"the samples had not ended after {most}, so only those were picked from")
            break
        if place := kept[owner].next_file():
            _write_npz(place, _by_name(sample, owner, input_names))
        if not spread and owner == signature and kept[owner].seen == most:
            break
    if not kept:
        raise UsageError("there are no samples. A generator that was read before stays empty")
    return {owner: files.finish() for owner, files in kept.items()}


def _names_signature(item: Any) -> bool:
    return (
        isinstance(item, tuple)
        and len(item) == 2
        and isinstance(item[0], str)
        and isinstance(item[1], Mapping)
    )


def _by_name(sample: Any, signature: str | None, input_names: InputNames) -> Mapping[str, Any]:
    if isinstance(sample, Mapping):
        return sample
    if not isinstance(sample, (list, tuple)):
        return {_UNNAMED: sample}
    if len(sample) == 1:
        return {_UNNAMED: sample[0]}
    names = input_names(signature)
    if len(names) != len(sample):
        raise UsageError(
            f"a sample is a list of {len(sample)} values, but the inputs are {list(names)}. "
            "Give one array for each input, without labels"
        )
    return dict(zip(names, sample))


def _write_npz(file: Path, arrays: Mapping[str, Any]) -> None:
    # Not numpy.savez, which takes an input named "file" for its own parameter.
    with zipfile.ZipFile(file, "w") as archive:
        for name, value in arrays.items():
            array = _storable(value)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def _storable(value: Any) -> NDArray[Any]:
    try:
        array = np.asarray(value, order="C")
    except ValueError as error:
        raise UsageError(f"a sample is not an array: {error}") from None
    if array.dtype.name == "bfloat16":  # An .npy file has no name for it.
        return array.astype(np.float32)
    if array.dtype.kind != "O":
        return array
    strings = [item.encode() if isinstance(item, str) else item for item in array.flat]
    for item in strings:
        if not isinstance(item, bytes):
            raise UsageError(f"a sample holds a {type(item).__name__}, not a number or a string")
        if item.endswith(b"\0"):
            raise UsageError("a string ends with a zero byte, which NumPy's files would drop")
    return np.array(strings, dtype=np.bytes_).reshape(array.shape)
