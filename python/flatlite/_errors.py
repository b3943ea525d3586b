"""Exceptions with the fields of the program's JSON errors, and its warnings."""

from __future__ import annotations

import os
import traceback
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar


@dataclass(frozen=True)
class RefusedOperation:
    """A TensorFlow operation that no .tflite builtins express."""

    operation: str
    node_count: int
    first_layer: str
    advice: str


@dataclass(frozen=True)
class MissedBudget:
    budget: str
    limit: float
    actual: float


class Error(Exception):
    """Any failure. `kind` and `exit_code` are those of the command line."""

    kind: ClassVar[str]
    exit_code: ClassVar[int]

    def __init__(
        self,
        message: str,
        operations: Sequence[RefusedOperation] = (),
        convertible_signatures: Sequence[str] = (),
        budgets: Sequence[MissedBudget] = (),
    ) -> None:
        super().__init__(message)
        self.message = message
        self.operations = list(operations)
        self.convertible_signatures = list(convertible_signatures)
        self.budgets = list(budgets)


class BadInputError(Error):
    """A file cannot be read or written, or is damaged."""

    kind, exit_code = "bad_input", 1


class UsageError(Error, ValueError):
    """An option is wrong. It is a ValueError, as in TensorFlow's converter."""

    kind, exit_code = "wrong_usage", 2


class UnsupportedError(Error):
    """The model cannot be converted exactly, or is past a limit. See `operations`."""

    kind, exit_code = "unsupported", 3


class BudgetError(Error):
    """The result is larger or less accurate than was asked. See `budgets`."""

    kind, exit_code = "budget_missed", 4


class InternalError(Error):
    """A fault in flatlite or in its installation."""

    kind, exit_code = "internal", 70


class FlatliteWarning(UserWarning):
    """The category of all of flatlite's warnings."""


def error_from_json(error: Mapping[str, Any]) -> Error:
    classes = {c.kind: c for c in (BadInputError, UsageError, UnsupportedError, BudgetError)}
    return classes.get(error["kind"], InternalError)(
        error["message"],
        [
            RefusedOperation(op["operation"], op["node_count"], op["first_layer"], op["advice"])
            for op in error["operations"]
        ],
        error["convertible_signatures"],
        [MissedBudget(b["budget"], b["limit"], b["actual"]) for b in error["budgets"]],
    )


def warn(message: str) -> None:
    """Warns at the caller's line, outside this package."""
    level = 1
    for frame in reversed(traceback.extract_stack()):
        if os.path.dirname(frame.filename) != os.path.dirname(__file__):
            break
        level += 1
    warnings.warn(message, FlatliteWarning, stacklevel=level)
