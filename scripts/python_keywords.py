#!/usr/bin/env python3
"""Writes python/flatlite/_keywords.py from the program's own table of options, as --help shows it.

Usage: python_keywords.py PROGRAM [--check]
"""

import re
import subprocess
import sys
from pathlib import Path

OUTPUT = Path(__file__).resolve().parent.parent / "python" / "flatlite" / "_keywords.py"
CLASSES = {
    "ConvertOptions": "convert",
    "RunOptions": "run",
    "CompareOptions": "compare",
    "BenchOptions": "bench",
    "SelectionOptions": "inspect",
}
# The functions take these as arguments of their own, or have no use for them.
ARGUMENTS = {"help", "json", "output", "input", "calibration", "validation", "layers"}
# By what --help calls the value. Any other is a path.
TYPES = {
    "": "bool",
    "N": "int",
    "DB": "float",
    "POINTS": "float",
    "BYTES": "int | str",
    "X[,Y,Z]": "float | Sequence[float]",
    "A,B": "str | Iterable[str]",
    "NAME": "str",
    "NAME...": "str | Iterable[str]",
    "PATTERN...": "str | Iterable[str]",
    "NAME=TENSOR...": "Mapping[str, str]",
    "NAME=1,224,224,3...": "Mapping[str, Sequence[int | None]]",
}
HEAD = '''"""Written by scripts/python_keywords.py. Each keyword is the flag of the same name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypedDict

from ._program import StrPath
'''


def options_of(program: str, command: str) -> dict[str, str]:
    """Each keyword, and what --help calls its value."""
    text = subprocess.run([program, command, "--help"], capture_output=True, text=True, check=True)
    # Those with underscores are tflite_convert's.
    found = re.findall(r"^  (?:-\w,)?--([a-z0-9-]+)(?: (\S+))?(?: |$)", text.stdout, re.MULTILINE)
    return {name.replace("-", "_"): value for name, value in found if name not in ARGUMENTS}


def type_of(value: str) -> str:
    if "|" in value:
        return "Literal[" + ", ".join(f'"{word}"' for word in value.split("|")) + "]"
    return TYPES.get(value, "StrPath")


def module(program: str) -> str:
    text = HEAD
    switches: set[str] = set()
    repeated: set[str] = set()
    for name, command in CLASSES.items():
        options = options_of(program, command)
        text += f"\n\nclass {name}(TypedDict, total=False):\n"
        text += "".join(f"    {key}: {type_of(value)}\n" for key, value in options.items())
        switches |= {key for key, value in options.items() if not value}
        repeated |= {key for key, value in options.items() if value.endswith("...")}
    text += "\n"
    for name, keys in (("SWITCHES", switches), ("REPEATED", repeated)):
        text += f"\n{name} = {{\n" + "".join(f'    "{key}",\n' for key in sorted(keys)) + "}\n"
    return text


if __name__ == "__main__":
    wanted = module(sys.argv[1])
    if "--check" not in sys.argv:
        OUTPUT.write_text(wanted)
    elif OUTPUT.read_text() != wanted:
        sys.exit(f"{OUTPUT} is out of date. Run: {sys.argv[0]} {sys.argv[1]}")
