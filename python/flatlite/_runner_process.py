"""Talks to `flatlite serve`, which holds one loaded model. cli/serve.cc has the protocol."""

from __future__ import annotations

import errno
import json
import math
import os
import struct
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import IO, Any, Callable, cast

import numpy as np
from numpy.typing import NDArray

from ._errors import InternalError, UsageError, error_from_json
from ._program import describe_end, program

_NUMBER = struct.Struct("=Q")

# In a group of its own, it outlives a Ctrl-C that is meant for a notebook's other work.
if sys.platform == "win32":
    _OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _OWN_GROUP: dict[str, Any] = {"start_new_session": True}


class RunnerProcess:
    def __init__(self, content: bytes, flags: Sequence[str]) -> None:
        self._content = content
        self._command = [str(program()), "serve", *flags]
        self._start()

    def run(
        self, signature: str, inputs: Iterable[NDArray[Any]], dtype_of: Callable[[int, str], type]
    ) -> dict[str, NDArray[Any]]:
        """Both are in the signature's order. `dtype_of(position, name)` is an output's type."""
        fields = [field for array in inputs for field in _fields_of(array)]
        reply = self._ask([b"run", _encode(signature), *fields])
        outputs: dict[str, NDArray[Any]] = {}
        while reply:
            name = reply.popleft().decode(errors="surrogateescape")
            outputs[name] = _take_array(reply, dtype_of(len(outputs), name))
        return outputs

    def output_shapes(self, signature: str, shapes: Iterable[Sequence[int]]) -> list[list[int]]:
        reply = self._ask([b"shapes", _encode(signature), *map(_shape_field, shapes)])
        return [_shape_in(field) for field in reply]

    def reset(self) -> None:
        self._ask([b"reset"])

    def _start(self) -> None:
        self._process = subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **_OWN_GROUP
        )
        self._parent = os.getpid()
        self._lock = threading.Lock()
        self._stop = weakref.finalize(self, _stop, self._process, self._parent)
        self._ask([b"load", self._content])

    def _ask(self, request: Sequence[bytes]) -> deque[bytearray]:
        if self._parent != os.getpid():  # After a fork, shared pipes would mix up the replies.
            self._start()
        with self._lock:
            if not self._stop.alive:
                raise UsageError("an earlier call did not finish. Make a new Interpreter")
            try:
                _write_message(cast("IO[bytes]", self._process.stdin), request)
                reply = _read_message(cast("IO[bytes]", self._process.stdout))
            except (BrokenPipeError, EOFError):
                code = self._process.wait()
                self._stop()
                raise InternalError(describe_end(code)) from None
            except BaseException:  # Its reply would pass for that of the next request.
                self._stop()
                raise
        if (status := reply.popleft()) != b"ok":
            raise error_from_json(json.loads(status)["error"])
        return reply


def _stop(process: subprocess.Popen[bytes], parent: int) -> None:
    if parent != os.getpid():
        return
    process.kill()
    with suppress(OSError), process:  # Closes its pipes, and waits for it.
        pass


def _write_message(pipe: IO[bytes], fields: Sequence[bytes]) -> None:
    try:
        pipe.write(_NUMBER.pack(len(fields)))
        for field in fields:
            pipe.write(_NUMBER.pack(len(field)))
            pipe.write(field)
        pipe.flush()
    except OSError as error:
        if error.errno == errno.EINVAL:  # How Windows reports a broken pipe.
            raise BrokenPipeError from None
        raise


def _read_message(pipe: IO[bytes]) -> deque[bytearray]:
    def read(size: int) -> bytearray:
        data = bytearray(pipe.read(size))
        if len(data) < size:
            raise EOFError
        return data

    def read_number() -> int:
        return int(_NUMBER.unpack(read(_NUMBER.size))[0])

    return deque([read(read_number()) for _ in range(read_number())])


def _encode(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def _shape_field(shape: Sequence[int]) -> bytes:
    return struct.pack(f"={len(shape)}q", *shape)


def _shape_in(field: bytearray) -> list[int]:
    return [size for (size,) in struct.iter_unpack("=q", field)]


def _fields_of(array: NDArray[Any]) -> list[bytes]:
    """Strings are an array of objects, each of them bytes."""
    elements = list(array.flat) if array.dtype.kind == "O" else [array.tobytes()]
    return [_shape_field(array.shape), *elements]


def _take_array(fields: deque[bytearray], dtype: type) -> NDArray[Any]:
    shape = _shape_in(fields.popleft())
    if dtype is not np.bytes_:
        return np.frombuffer(fields.popleft(), dtype).reshape(shape)
    strings = [bytes(fields.popleft()) for _ in range(math.prod(shape))]
    return np.array(strings, dtype=object).reshape(shape)
