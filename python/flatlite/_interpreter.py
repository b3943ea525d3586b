"""A stand-in for tf.lite.Interpreter."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray

from ._errors import BadInputError, UnsupportedError, UsageError, warn
from ._program import StrPath
from ._runner_process import RunnerProcess
from ._tflite_file import StoredSignature, StoredTensor, TfliteFile
from ._tflite_settings import enum_name


class Interpreter:
    """Runs a .tflite file on flatlite's runtime, in one child process that ends with it."""

    def __init__(
        self,
        model_path: StrPath | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Iterable[Any] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: Any = "AUTO",
        **others: Any,
    ) -> None:
        content = _content_of(model_path, model_content)
        if num_threads is not None and num_threads < 1:
            raise UsageError(f"num_threads is at least 1, not {num_threads}")
        for name, value in {"experimental_delegates": experimental_delegates, **others}.items():
            if not name.startswith("experimental_"):
                raise UsageError(f"Interpreter has no parameter '{name}'")
            if value:
                warn(f"{name} has no effect in flatlite")
        plain = enum_name(experimental_op_resolver_type) == "BUILTIN_REF"
        flags = [f"--threads={num_threads or 1}", f"--kernels={'reference' if plain else 'fast'}"]
        self._process = RunnerProcess(content, flags)
        self._file = TfliteFile(content)
        self._subgraphs = [
            _Subgraph(self._file, index, self._process)
            for index in range(len(self._file.subgraphs))
        ]
        self._main = self._subgraphs[0]

    def allocate_tensors(self) -> None:
        self._main.allocate()

    def get_input_details(self) -> list[dict[str, Any]]:
        return [self._main.details(index) for index in self._main.stored.inputs]

    def get_output_details(self) -> list[dict[str, Any]]:
        return [self._main.details(index) for index in self._main.stored.outputs]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[dict[str, Any]]:
        subgraph = self._subgraph(subgraph_index)
        return [subgraph.details(index) for index in range(len(subgraph.stored.tensors))]

    def resize_tensor_input(
        self, input_index: int, tensor_size: Iterable[int], strict: bool = False
    ) -> None:
        """Only sizes that the file leaves unknown can change, as if `strict` were always set."""
        self._main.resize(input_index, [int(size) for size in tensor_size])

    def set_tensor(self, tensor_index: int, value: Any) -> None:
        self._main.write(tensor_index, value)

    def invoke(self) -> None:
        self._main.invoke()

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> NDArray[Any]:
        """A copy of an input, an output or a constant."""
        return self._subgraph(subgraph_index).view(tensor_index).copy()

    def tensor(self, tensor_index: int) -> Callable[[], NDArray[Any]]:
        """A function that gives the tensor itself, through which an input can be written."""
        return lambda: self._main.view(tensor_index)

    def reset_all_variables(self) -> None:
        self._process.reset()

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            key: {"inputs": list(signature.inputs), "outputs": list(signature.outputs)}
            for key, signature in self._file.signatures.items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        signatures = self._file.signatures
        if signature_key is None and len(signatures) == 1:
            (signature_key,) = signatures
        if signature_key not in signatures:
            raise UsageError(f"name one of the signatures {list(signatures)}, not {signature_key}")
        signature = signatures[signature_key]
        return SignatureRunner(signature, self._subgraphs[signature.subgraph])

    def _subgraph(self, index: int) -> _Subgraph:
        if not 0 <= index < len(self._subgraphs):
            raise UsageError(f"there is no subgraph {index}")
        return self._subgraphs[index]


class SignatureRunner:
    """Called with an array for each input, by name, it returns the outputs likewise."""

    def __init__(self, signature: StoredSignature, subgraph: _Subgraph) -> None:
        self._signature = signature
        self._subgraph = subgraph

    def __call__(self, /, **inputs: Any) -> dict[str, NDArray[Any]]:
        indices = self._signature.inputs
        if inputs.keys() != indices.keys():
            raise UsageError(f"the inputs are {list(indices)}, not {list(inputs)}")
        for name, value in inputs.items():
            self._subgraph.resize(indices[name], list(np.shape(value)))
        self._subgraph.allocate()
        for name, value in inputs.items():
            self._subgraph.write(indices[name], value)
        self._subgraph.invoke(self._signature)
        outputs = self._signature.outputs
        return {name: self._subgraph.view(index).copy() for name, index in outputs.items()}

    def get_input_details(self) -> dict[str, dict[str, Any]]:
        return {name: self._subgraph.details(i) for name, i in self._signature.inputs.items()}

    def get_output_details(self) -> dict[str, dict[str, Any]]:
        return {name: self._subgraph.details(i) for name, i in self._signature.outputs.items()}


class _Subgraph:
    """The current shapes and values of a subgraph's inputs and outputs, by tensor index."""

    def __init__(self, file: TfliteFile, index: int, process: RunnerProcess) -> None:
        self.stored = file.subgraphs[index]
        self._file = file
        self._process = process
        self._signature = next((s for s in file.signatures.values() if s.subgraph == index), None)
        self._shapes: dict[int, list[int]] = {}  # Those that may differ from the file's.
        self._values: dict[int, NDArray[Any]] = {}
        self._is_allocated = False

    def details(self, index: int) -> dict[str, Any]:
        tensor = self._tensor(index)
        has_one_scale = len(tensor.scales) == len(tensor.zero_points) == 1
        return {
            "name": tensor.name,
            "index": index,
            "shape": np.array(self._shape(index), np.int32),
            "shape_signature": np.array(tensor.shape_signature, np.int32),
            "dtype": tensor.dtype,
            "quantization": (*tensor.scales, *tensor.zero_points) if has_one_scale else (0.0, 0),
            "quantization_parameters": {
                "scales": np.array(tensor.scales, np.float32),
                "zero_points": np.array(tensor.zero_points).astype(np.int32),
                "quantized_dimension": tensor.quantized_dimension,
            },
            "sparsity_parameters": {},
        }

    def resize(self, index: int, shape: list[int]) -> None:
        tensor = self._input(index)
        if shape == self._shape(index):
            return
        # A file may give no sizes for a tensor of any rank. The program knows which it means.
        declared = tensor.shape_signature or [-1] * len(shape)
        if len(shape) != len(declared) or any(
            size < 0 or fixed not in (-1, size) for size, fixed in zip(shape, declared)
        ):
            raise UsageError(
                f"the input '{tensor.name}' is {tensor.shape_signature} and cannot become {shape}. "
                "Only a size of -1 can change: convert the model with that size unknown"
            )
        self._shapes[index] = shape
        self._is_allocated = False

    def allocate(self) -> None:
        if self._is_allocated:
            return
        for index in self.stored.inputs + self.stored.outputs:
            if self._tensor(index).dtype is np.object_:
                raise UnsupportedError(f"NumPy lacks the type of '{self._tensor(index).name}'")
        if self._shapes:
            inputs = [self._shape(index) for index in self.stored.inputs]
            shapes = self._process.output_shapes(self._key(self._signature), inputs)
            for index, shape in zip(self.stored.outputs, shapes):
                self._shapes[index] = self._tensor(index).shape if -1 in shape else shape
        self._values = {}
        self._is_allocated = True

    def write(self, index: int, value: Any) -> None:
        tensor = self._input(index)
        array = _as_strings(value) if tensor.dtype is np.bytes_ else np.asarray(value)
        place = self.view(index)
        if array.dtype != place.dtype:
            raise UsageError(f"the input '{tensor.name}' takes {place.dtype}, not {array.dtype}")
        if array.shape != place.shape:
            raise UsageError(
                f"the input '{tensor.name}' has the shape {list(place.shape)}, not "
                f"{list(array.shape)}. resize_tensor_input changes that"
            )
        place[...] = array

    def invoke(self, signature: StoredSignature | None = None) -> None:
        self._require_allocation()
        signature = signature or self._signature
        listed = self.stored.outputs

        def index_of(position: int, name: str) -> int:
            # What only a signature lists comes after the subgraph's own outputs.
            if signature is not None and position >= len(listed):
                return signature.outputs[name]
            return listed[position]

        outputs = self._process.run(
            self._key(signature),
            [self.view(index) for index in self.stored.inputs],
            lambda position, name: self._tensor(index_of(position, name)).dtype,
        )
        for position, (name, array) in enumerate(outputs.items()):
            self._values[index_of(position, name)] = array
            self._shapes[index_of(position, name)] = list(array.shape)

    def view(self, index: int) -> NDArray[Any]:
        if index in self._values and self._is_allocated:
            return self._values[index]
        tensor = self._tensor(index)
        if index not in self.stored.inputs:
            if (constant := self._file.constant(tensor)) is not None:
                return constant
            if index not in self.stored.outputs:
                raise UsageError(
                    f"tensor {index} is not an input, an output or a plain constant, so its value "
                    "is not kept. flatlite.compare measures each layer"
                )
        self._require_allocation()
        is_text = tensor.dtype is np.bytes_
        shape = self._shape(index)
        blank = np.full(shape, b"", object) if is_text else np.zeros(shape, tensor.dtype)
        return self._values.setdefault(index, blank)

    def _key(self, signature: StoredSignature | None) -> str:
        if signature is None and self._file.signatures:
            raise UnsupportedError("no signature runs the first subgraph: use get_signature_runner")
        return signature.key if signature else ""

    def _require_allocation(self) -> None:
        if not self._is_allocated:
            raise UsageError("call allocate_tensors() first, and again after resize_tensor_input")

    def _shape(self, index: int) -> list[int]:
        return self._shapes.get(index, self._tensor(index).shape)

    def _tensor(self, index: int) -> StoredTensor:
        if not 0 <= index < len(self.stored.tensors):
            raise UsageError(f"there is no tensor {index}")
        return self.stored.tensors[index]

    def _input(self, index: int) -> StoredTensor:
        if index not in self.stored.inputs:
            raise UsageError(f"tensor {index} is not one of the inputs, {self.stored.inputs}")
        return self._tensor(index)


def _content_of(path: StrPath | None, content: bytes | None) -> bytes:
    if path and not content:
        try:
            return Path(path).read_bytes()
        except OSError as error:
            raise BadInputError(f"cannot read '{path}': {error.strerror}") from None
    if content and not path:
        return bytes(content)
    raise UsageError("give either model_path or model_content")


def _as_strings(value: Any) -> NDArray[Any]:
    array = np.asarray(value, dtype=object)
    strings: Sequence[Any] = [s.encode() if isinstance(s, str) else s for s in array.flat]
    for item in strings:
        if not isinstance(item, bytes):
            raise UsageError(f"the input takes strings, not {type(item).__name__}")
    return np.array(strings, dtype=object).reshape(array.shape)
