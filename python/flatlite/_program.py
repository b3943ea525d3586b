"""Calls the program. In its own process, its protobuf cannot clash with TensorFlow's."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn, Union

from ._errors import InternalError, error_from_json, warn

StrPath = Union[str, "os.PathLike[str]"]


def program() -> Path:
    """The program that this package ships, unless FLATLITE_PROGRAM names another."""
    path = Path(os.environ.get("FLATLITE_PROGRAM") or Path(__file__).parent / "bin" / "flatlite")
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise InternalError(
            f"there is no program at '{path}'. "
            "Install the package with pip, or set FLATLITE_PROGRAM to a build of flatlite"
        )
    return path.absolute()


def call(subcommand: str, path: StrPath, flags: Sequence[str]) -> Any:
    """Returns the result that --json prints, or raises its error."""
    command = [str(program()), subcommand, "--json", *flags, "--", os.fspath(path)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    try:
        document = json.loads(done.stdout)
    except ValueError:
        raise InternalError(_describe_abrupt_end(done)) from None
    for message in document["warnings"]:
        warn(message)
    if not document["ok"]:
        raise error_from_json(document["error"])
    return document["result"]


def _describe_abrupt_end(done: subprocess.CompletedProcess[bytes]) -> str:
    if done.returncode == -signal.SIGKILL:
        end = "was killed, perhaps for lack of memory"
    elif done.returncode < 0:
        end = f"was ended by signal {-done.returncode}"
    else:
        end = f"ended with exit code {done.returncode} and no result"
    return f"the flatlite program {end}\n{done.stderr.decode(errors='replace')}".rstrip()


def main() -> NoReturn:
    """Becomes the program."""
    try:
        path = program()
    except InternalError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that.
    os.execv(path, ["flatlite", *sys.argv[1:]])
