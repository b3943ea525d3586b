"""Turns keyword options into flags."""

from __future__ import annotations

import difflib
import os
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ._errors import UsageError
from ._keywords import REPEATED, SWITCHES


def to_flags(options: Mapping[str, Any], known: Collection[str]) -> list[str]:
    """In the order given, which matters to rules. None leaves an option at its default."""
    flags = []
    for name, value in options.items():
        if name not in known:
            hints = [f" Did you mean '{n}'?" for n in difflib.get_close_matches(name, known, 1)]
            raise UsageError(f"there is no option '{name}'.{''.join(hints)}")
        flag = "--" + name.replace("_", "-")
        if value is None:
            continue
        if name in SWITCHES:
            if not isinstance(value, (bool, np.bool_)):
                raise UsageError(f"{name} is True or False, not {value!r}")
            flags += [flag] if value else []
        elif isinstance(value, Mapping):
            for key, item in value.items():
                flags += [flag, f"{key}={_text(item)}"]
        else:
            for item in _items(value) if name in REPEATED else [value]:
                flags += [flag, _text(item)]
    return flags


def _items(value: Any) -> list[Any]:
    if isinstance(value, (str, bytes)) or not np.iterable(value):
        return [value]
    # A set's order changes from run to run.
    return sorted(value) if isinstance(value, (set, frozenset)) else list(value)


def _text(value: Any) -> str:
    return ",".join(
        os.fsdecode(item) if isinstance(item, (bytes, os.PathLike)) else str(item)
        for item in _items(value)
    )
