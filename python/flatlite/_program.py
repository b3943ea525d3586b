"""Calls the program. In its own process, its protobuf cannot clash with TensorFlow's."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Union

from ._errors import InternalError, error_from_json, warn

StrPath = Union[str, "os.PathLike[str]"]

_NAME = "flatlite.exe" if sys.platform == "win32" else "flatlite"


def program() -> Path:
    """The program that this package ships, unless FLATLITE_PROGRAM names another."""
    path = Path(os.environ.get("FLATLITE_PROGRAM") or Path(__file__).parent / "bin" / _NAME)
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise InternalError(
            f"there is no program at '{path}'. "
            "Install the package with pip, or set FLATLITE_PROGRAM to a build of flatlite"
        )
    return path.absolute()


def call(subcommand: str, paths: Sequence[StrPath], flags: Sequence[str]) -> Any:
    """Returns the result that --json prints, or raises its error."""
    command = [str(program()), subcommand, "--json", *flags, "--", *paths]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    try:
        document = json.loads(done.stdout)
    except ValueError:
        printed = done.stderr.decode(errors="replace")
        raise InternalError(f"{describe_end(done.returncode)}\n{printed}".rstrip()) from None
    for message in document["warnings"]:
        warn(message)
    if not document["ok"]:
        raise error_from_json(document["error"])
    return document["result"]


def describe_end(code: int) -> str:
    """Of a program that gave no result."""
    if code > 0xFF:  # Only Windows has such codes, for what is a signal elsewhere.
        return f"the flatlite program was ended with the status 0x{code:08X}"
    if code >= 0:
        return f"the flatlite program ended with exit code {code} and no result"
    if sys.platform != "win32" and code == -signal.SIGKILL:
        return "the flatlite program was killed, perhaps for lack of memory"
    return f"the flatlite program was ended by signal {-code}"
