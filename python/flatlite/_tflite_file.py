"""Reads the tensors and signatures of a .tflite file that the program has already verified.

Scripts address tensors by their indices in the file, which the program's graph does not keep.
Fields are numbered as in schema/tflite/model.fbs.
"""

from __future__ import annotations

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

# By TensorType. Tensors of other types, which NumPy lacks, are reported as objects.
_DTYPES: dict[int, type] = {
    0: np.float32,
    1: np.float16,
    2: np.int32,
    3: np.uint8,
    4: np.int64,
    5: np.bytes_,
    6: np.bool_,
    7: np.int16,
    8: np.complex64,
    9: np.int8,
    10: np.float64,
    12: np.uint64,
    15: np.uint32,
    16: np.uint16,
}


class _Table:
    """A table of a FlatBuffer."""

    def __init__(self, content: bytes, start: int) -> None:
        self._content = content
        self._start = start

    def has(self, field: int) -> bool:
        return self._place(field) != 0

    def number(self, field: int, code: str) -> int:
        return self._read(code, place) if (place := self._place(field)) else 0

    def numbers(self, field: int, code: str) -> NDArray[Any]:
        start, count = self._vector(field)
        return np.frombuffer(self._content, "<" + code, count, start)

    def text(self, field: int) -> str:
        return self.numbers(field, "B").tobytes().decode(errors="surrogateescape")

    def table(self, field: int) -> _Table | None:
        return _Table(self._content, self._follow(place)) if (place := self._place(field)) else None

    def tables(self, field: int) -> list[_Table]:
        start, count = self._vector(field)
        return [_Table(self._content, self._follow(start + 4 * i)) for i in range(count)]

    def _read(self, code: str, place: int) -> int:
        return int(struct.unpack_from("<" + code, self._content, place)[0])

    def _follow(self, place: int) -> int:
        return place + self._read("I", place)

    def _place(self, field: int) -> int:
        """Zero for a field that is left out."""
        layout = self._start - self._read("i", self._start)
        entry = 4 + 2 * field
        offset = self._read("H", layout + entry) if entry < self._read("H", layout) else 0
        return self._start + offset if offset else 0

    def _vector(self, field: int) -> tuple[int, int]:
        if not (place := self._place(field)):
            return 0, 0
        return self._follow(place) + 4, self._read("I", self._follow(place))


class StoredTensor:
    def __init__(self, table: _Table) -> None:
        self.shape: list[int] = table.numbers(0, "i").tolist()
        self.dtype = _DTYPES.get(table.number(1, "b"), np.object_)
        self.buffer = table.number(2, "I")
        self.name = table.text(3)
        quantization = table.table(4)
        self.scales: list[float] = quantization.numbers(2, "f").tolist() if quantization else []
        self.zero_points: list[int] = quantization.numbers(3, "q").tolist() if quantization else []
        self.quantized_dimension = quantization.number(6, "i") if quantization else 0
        self.is_sparse = table.has(6)
        self.shape_signature: list[int] = table.numbers(7, "i").tolist() or self.shape


class StoredSubgraph:
    def __init__(self, table: _Table) -> None:
        self.tensors = [StoredTensor(tensor) for tensor in table.tables(0)]
        self.inputs: list[int] = table.numbers(1, "i").tolist()
        self.outputs: list[int] = table.numbers(2, "i").tolist()


class StoredSignature:
    def __init__(self, table: _Table) -> None:
        self.inputs = dict(sorted((each.text(0), each.number(1, "I")) for each in table.tables(0)))
        self.outputs = dict(sorted((each.text(0), each.number(1, "I")) for each in table.tables(1)))
        self.key = table.text(2)
        self.subgraph = table.number(4, "I")


class TfliteFile:
    def __init__(self, content: bytes) -> None:
        model = _Table(content, struct.unpack_from("<I", content)[0])
        self.subgraphs = [StoredSubgraph(subgraph) for subgraph in model.tables(2)]
        self.signatures = {each.key: each for each in map(StoredSignature, model.tables(7))}
        self._content = content
        self._buffers = model.tables(4)

    def constant(self, tensor: StoredTensor) -> NDArray[Any] | None:
        """None unless the file stores each of its elements as a number that NumPy has."""
        if tensor.is_sparse or tensor.dtype in (np.bytes_, np.object_):
            return None
        if not 0 < tensor.buffer < len(self._buffers):
            return None
        buffer = self._buffers[tensor.buffer]
        start, size = buffer.number(1, "Q"), buffer.number(2, "Q")
        data = self._content[start : start + size] or buffer.numbers(0, "B").tobytes()
        return np.frombuffer(data, tensor.dtype).reshape(tensor.shape) if data else None
