"""The settings of TensorFlow's converter, and the options of flatlite that they stand for.

Enums and dtypes are compared by name, so that TensorFlow's own work without being imported.
"""

from __future__ import annotations

import enum
from collections.abc import Collection, Iterable
from typing import Any, Callable, Literal, cast, get_args

import numpy as np

from ._errors import UsageError, warn
from ._keywords import ConvertOptions

IoType = Literal["float32", "int8", "uint8", "int16"]


class Optimize(enum.Enum):
    """As tf.lite.Optimize."""

    DEFAULT = "DEFAULT"
    OPTIMIZE_FOR_SIZE = "OPTIMIZE_FOR_SIZE"
    OPTIMIZE_FOR_LATENCY = "OPTIMIZE_FOR_LATENCY"
    EXPERIMENTAL_SPARSITY = "EXPERIMENTAL_SPARSITY"


class OpsSet(enum.Enum):
    """As tf.lite.OpsSet."""

    TFLITE_BUILTINS = "TFLITE_BUILTINS"
    SELECT_TF_OPS = "SELECT_TF_OPS"
    TFLITE_BUILTINS_INT8 = "TFLITE_BUILTINS_INT8"
    EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8 = (
        "EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8"
    )


class TargetSpec:
    """As tf.lite.TargetSpec."""

    def __init__(
        self,
        supported_ops: Iterable[Any] | None = None,
        supported_types: Iterable[Any] | None = None,
        experimental_select_user_tf_ops: Iterable[str] | None = None,
        experimental_supported_backends: Iterable[str] | None = None,
    ) -> None:
        self.supported_ops: Iterable[Any] = supported_ops or {OpsSet.TFLITE_BUILTINS}
        self.supported_types: Iterable[Any] = supported_types or set()
        self.experimental_select_user_tf_ops = experimental_select_user_tf_ops or set()
        self.experimental_supported_backends = experimental_supported_backends


class RepresentativeDataset:
    """As tf.lite.RepresentativeDataset."""

    def __init__(self, input_gen: Callable[[], Iterable[Any]]) -> None:
        self.input_gen = input_gen


_INT8_OPS = OpsSet.TFLITE_BUILTINS_INT8.name
_INT16X8_OPS = OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8.name


def quantization_options(
    optimizations: Any,
    target_spec: Any,
    has_samples: bool,
    plain_operators: Callable[[], Collection[str]],
) -> ConvertOptions:
    """Chooses the mode that TensorFlow would.

    `plain_operators` gives those of a conversion without options, which show any rounding that the
    model was trained with.
    """
    goals = _names("optimizations", optimizations, enum_name, Optimize.__members__)
    ops = _names("supported_ops", target_spec.supported_ops, enum_name, OpsSet.__members__)
    types = _names(
        "supported_types", target_spec.supported_types, _dtype_name, ("float32", "float16", "int8")
    )
    for name, value in vars(target_spec).items():
        if value and name not in ("supported_ops", "supported_types"):
            warn(f"target_spec.{name} has no effect in flatlite")
    if "SELECT_TF_OPS" in ops:
        warn("SELECT_TF_OPS has no effect: flatlite writes only builtin operators")
    if "EXPERIMENTAL_SPARSITY" in goals:
        warn("EXPERIMENTAL_SPARSITY has no effect: flatlite writes dense weights")

    wants_integers = bool(ops & {_INT8_OPS, _INT16X8_OPS}) or "int8" in types
    if not goals - {"EXPERIMENTAL_SPARSITY"}:
        if wants_integers or "float16" in types:
            warn("target_spec has no effect without optimizations=[Optimize.DEFAULT]")
        return {"quantize": "none"}
    if "float16" in types:
        if wants_integers:
            raise UsageError("target_spec asks for both float16 and integers. Choose one")
        return {"quantize": "float16"}
    if types == {"float32"} and not wants_integers:
        warn("optimizations has no effect, since supported_types holds only float32")
        return {"quantize": "none"}

    allows_float = bool(ops & {"TFLITE_BUILTINS", "SELECT_TF_OPS"}) and types != {"int8"}
    integer_only = wants_integers and not allows_float
    if has_samples:
        return {
            "quantize": "int16x8" if _INT16X8_OPS in ops else "int8",
            "integer_only": integer_only,
        }
    operators = plain_operators()
    if "QUANTIZE" in operators and _INT16X8_OPS not in ops:
        return {"quantize": "int8", "integer_only": integer_only}  # On the ranges that it carries.
    if wants_integers:
        raise UsageError("integer quantization needs a representative_dataset")
    return {"quantize": "none" if "DEQUANTIZE" in operators else "dynamic"}


def io_type(attribute: str, dtype: Any) -> IoType:
    (name,) = _names(attribute, [dtype], _dtype_name, get_args(IoType))
    return cast(IoType, name)


def _names(
    attribute: str, values: Any, name_of: Callable[[Any], str], known: Collection[str]
) -> set[str]:
    if isinstance(values, str) or not (values is None or np.iterable(values)):
        raise UsageError(f"{attribute} is a list, as in [{values}]")
    names = {name_of(value) for value in values or ()}
    for name in sorted(names):
        if name not in known:
            raise UsageError(f"{attribute}: flatlite supports {', '.join(known)}, but not {name}")
    return names


def enum_name(value: Any) -> str:
    return str(getattr(value, "name", value))


def _dtype_name(dtype: Any) -> str:
    # np.int8 is a class, while TensorFlow's and NumPy's dtype objects have a name.
    return dtype.__name__ if isinstance(dtype, type) else enum_name(dtype)
