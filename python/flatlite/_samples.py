"""Writes arrays and generators as the files of samples that the program reads."""

from __future__ import annotations

import os
import random
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Callable, Union

import numpy as np
from numpy.typing import NDArray

from ._errors import UsageError, warn
from ._inputs import InputsOf, Ordering, rows_of
from ._program import StrPath

# A path; an array of all samples, or one for each input; or samples one at a time.
Samples = Union[
    StrPath, NDArray[Any], Mapping[str, Any], Iterable[Any], Callable[[], Iterable[Any]]
]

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
    inputs_of: InputsOf,
    ordering: Ordering,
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
    for owner, sample in _named_samples(stream, signature, inputs_of, ordering):
        if owner not in kept:
            kept[owner] = _SpreadFiles(folder / str(len(kept)), limit)
        if spread and owner == signature and kept[owner].seen == most:
            warn(f"the samples had not ended after {most}, so only those were picked from")
            break
        if place := kept[owner].next_file():
            _write_npz(place, sample)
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


def _named_samples(
    stream: Iterable[Any], signature: str | None, inputs_of: InputsOf, ordering: Ordering
) -> Iterator[tuple[str | None, Mapping[str, Any]]]:
    """Each with its signature. The first list for a signature settles the order of all."""
    orders: dict[str | None, Sequence[str]] = {}
    for item in stream:
        owner, sample = item if _names_signature(item) else (signature, item)
        if isinstance(sample, Mapping):
            named = {name: _storable(value) for name, value in sample.items()}
        elif not isinstance(sample, (list, tuple)):
            named = {_UNNAMED: _storable(sample)}
        elif len(sample) == 1:
            named = {_UNNAMED: _storable(sample[0])}
        else:
            inputs = inputs_of(owner)
            if len(inputs) != len(sample):
                raise UsageError(
                    f"a sample is a list of {len(sample)} values, but the inputs are "
                    f"{[each['name'] for each in inputs]}. Give one array for each, without labels"
                )
            arrays = [_storable(value) for value in sample]
            if owner not in orders:
                orders[owner] = ordering(arrays, inputs)
            named = dict(zip(orders[owner], arrays))
        may_be_batch = all(array.ndim > 0 and len(array) > 1 for array in named.values())
        for row in rows_of(named, inputs_of(owner)) if may_be_batch else [named]:
            yield owner, row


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
