"""The package's `flatlite` command: the program, and Keras files besides."""

from __future__ import annotations

import argparse
import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ._commands import scratch_folder
from ._errors import Error, UsageError
from ._keras_file import export_keras_file
from ._program import program

# As the program does, since a message may quote a stranger's file.
_CONTROLS = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def main() -> NoReturn:
    arguments = sys.argv[1:]
    try:
        keras_file, others = _split_off_keras_file(arguments)
        if keras_file is not None and not {"-h", "--help"} & set(others):
            sys.exit(_run_on_keras_file(Path(keras_file), others))
        _hand_over(arguments)
    except Error as error:
        _report(error, as_json="--json" in arguments)
        sys.exit(error.exit_code)


def _hand_over(arguments: Sequence[str]) -> NoReturn:
    if sys.platform == "win32":
        # There, exec would return to the shell at once. Ctrl-C reaches the program by itself.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.exit(subprocess.call([program(), *arguments]))
    else:
        # Python ignores it, and exec would keep that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(program(), ["flatlite", *arguments])


def _split_off_keras_file(arguments: Sequence[str]) -> tuple[str | None, list[str]]:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--keras_model_file")
    try:
        found, others = parser.parse_known_args(arguments)
    except argparse.ArgumentError:
        raise UsageError("--keras_model_file needs a .keras or .h5 file") from None
    return found.keras_model_file, others


def _run_on_keras_file(file: Path, arguments: Sequence[str]) -> int:
    has_subcommand = bool(arguments) and not arguments[0].startswith("-")
    subcommand, *flags = arguments if has_subcommand else ["convert", *arguments]
    # The program sees only the export, so it cannot check these itself.
    for word in flags:
        if word.partition("=")[0] == "--depfile":
            raise UsageError("--depfile would list a temporary export. Depend on the Keras file")
        if any(_is_same_file(path, file) for path in (word, word[2:], word.partition("=")[2])):
            raise UsageError(f"'{file}' is the Keras file, and cannot be anything else too")
    path = program()
    with scratch_folder() as scratch:
        code = subprocess.call([path, subcommand, export_keras_file(file, scratch), *flags])
    return code if code >= 0 else 128 - code  # As a shell reports a signal.


def _is_same_file(path: str, file: Path) -> bool:
    return os.path.isfile(path) and os.path.isfile(file) and os.path.samefile(path, file)


def _report(error: Error, as_json: bool) -> None:
    shown = _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], error.message)
    # In UTF-8 on every system, as the program prints.
    sys.stderr.buffer.write(f"error: {shown}\n".encode(errors="backslashreplace"))
    sys.stderr.flush()
    if not as_json or error.kind == "internal":  # That is, there is no program.
        return
    # The program's own refusal of an empty command has the envelope, with its versions.
    empty = subprocess.run([program(), "--json"], capture_output=True, check=False)
    document = json.loads(empty.stdout)
    document["error"].update(kind=error.kind, exit_code=error.exit_code, message=error.message)
    print(json.dumps(document, indent=2))
