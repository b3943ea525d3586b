"""Tells which array of a sample is for which input."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Callable, Optional

from numpy.typing import NDArray

from ._errors import UsageError
from ._reports import Tensor

# Gives a signature's inputs. None is the default signature.
InputsOf = Callable[[Optional[str]], Sequence[Tensor]]

# Gives the input's name for each array of a list.
Ordering = Callable[[Sequence[NDArray[Any]], Sequence[Tensor]], Sequence[str]]


def by_position(arrays: Sequence[NDArray[Any]], inputs: Sequence[Tensor]) -> list[str]:
    return [each["name"] for each in inputs]


def by_shape_and_type(
    arrays: Sequence[NDArray[Any]], inputs: Sequence[Tensor], declared: Sequence[str] = ()
) -> list[str]:
    """The `declared` order if the arrays fit it, or else the only one that they fit."""
    by_name = {each["name"]: each for each in inputs}
    if sorted(declared) == sorted(by_name) and all(
        _has_shape(array, by_name[name]) and not _would_lose_fractions(array, by_name[name])
        for array, name in zip(arrays, declared)
    ):
        return list(declared)
    candidates = [set(by_name) for _ in arrays]
    for fits in (_has_shape, _has_kind, _has_rank, _has_type):
        for array, names in zip(arrays, candidates):
            names -= {name for name in names if not fits(array, by_name[name])}
        if order := _only_order(candidates):
            return order
    given = ", ".join(f"{array.dtype} {list(array.shape)}" for array in arrays)
    wanted = ", ".join(f"'{each['name']}' ({each['type']} {each['shape']})" for each in inputs)
    raise UsageError(
        f"a sample is a list of {given}, which does not tell one order for the inputs {wanted}. "
        "Yield a dict instead: {name: array}"
    )


def rows_of(
    sample: Mapping[str, NDArray[Any]], inputs: Sequence[Tensor]
) -> list[Mapping[str, Any]]:
    """Takes a batch apart for inputs whose batch size is 1. Any other sample stays whole."""
    alone = len(sample) == len(inputs) == 1
    sizes = set()
    for each in inputs:
        array = next(iter(sample.values())) if alone else sample.get(each["name"])
        if array is None or not each["shape"] or each["shape"][0] != 1:
            return [sample]
        sizes.add(len(array) if _has_rank(array, each) else 1)
    if len(sizes) != 1 or (size := sizes.pop()) < 2:
        return [sample]
    return [
        {name: a[row : row + 1] if a.shape[:1] == (size,) else a for name, a in sample.items()}
        for row in range(size)
    ]


def _only_order(candidates: Sequence[set[str]]) -> list[str]:
    """Empty unless there is just one way to give each array one of its candidates."""
    chosen: dict[int, str] = {}
    for _ in candidates:
        for position, names in enumerate(candidates):
            if position not in chosen and len(left := names - set(chosen.values())) == 1:
                chosen[position] = left.pop()
    return [chosen[i] for i in range(len(candidates))] if len(chosen) == len(candidates) else []


def _has_shape(array: NDArray[Any], tensor: Tensor) -> bool:
    """In any of the forms that a sample may take."""
    if (shape := tensor["shape"]) is None:
        return True
    forms = [shape, shape[1:]]
    if shape[:1] == [1]:
        forms.append([-1, *shape[1:]])
    if shape[-1:] == [1]:
        forms.append(shape[1:-1])
    return any(
        len(form) == array.ndim and all(a in (-1, b) for a, b in zip(form, array.shape))
        for form in forms
    )


def _would_lose_fractions(array: NDArray[Any], tensor: Tensor) -> bool:
    return array.dtype.kind == "f" and "float" not in tensor["type"]


def _has_kind(array: NDArray[Any], tensor: Tensor) -> bool:
    kinds = {"float": "f", "int": "iu", "bool": "b", "complex": "c", "string": "SU"}
    return any(word in tensor["type"] and array.dtype.kind in kinds[word] for word in kinds)


def _has_rank(array: NDArray[Any], tensor: Tensor) -> bool:
    return tensor["shape"] is None or len(tensor["shape"]) == array.ndim


def _has_type(array: NDArray[Any], tensor: Tensor) -> bool:
    return tensor["type"] in (array.dtype.name, "string")
