"""Runs the commands that a page of the manual shows, and compares what they print with the page.

In a `console` block, "$ " starts a command and the lines below it are its output, where "..."
stands for any text. A block marked title="PATH" is saved as that file.
"""

import math
import re
import subprocess

BLOCK = re.compile(r"^```(\w+)(?: title=\"(.+)\")?\n((?s:.*?))^```$", re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
NUMBER = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+)?)(?!\w|\.\d)")
TENSORFLOW_LOG = re.compile(r"^(WARNING: All log|[IWE]\d{4} |\d{4}-\d\d-\d\d ).*\n", re.MULTILINE)


def blocks(page, language):
    return [text for kind, _, text in BLOCK.findall(page.read_text()) if kind == language]


def is_near(shown, printed, before, after):
    """Training and calibration round differently on each processor, so figures move a little."""
    if after.startswith(" dB"):
        return abs(shown - printed) <= 1
    if before.endswith("largest error "):
        return shown / 2 <= printed <= shown * 2
    return math.isclose(shown, printed, rel_tol=0.03)


def agrees(shown, printed):
    parts = NUMBER.split(shown)
    texts, numbers = parts[::2], parts[1::2]
    patterns = [
        re.escape(text).replace("\\\n\\.\\.\\.\\\n", "\n(?:.*\n)*?").replace(r"\.\.\.", ".*")
        for text in texts
    ]
    match = re.fullmatch(r"(-?\d+(?:\.\d+)?)".join(patterns), printed)
    return match is not None and all(
        is_near(float(number), float(found), before, after)
        for number, found, before, after in zip(numbers, match.groups(), texts, texts[1:])
    )


def follow(page, folder):
    """Returns how many commands it ran. One may fail only if `echo $?` comes next."""
    count = status = 0
    for kind, title, text in BLOCK.findall(page.read_text()):
        if title:
            (folder / title).write_text(text)
        if kind != "console":
            continue
        _, *parts = COMMAND.split(text)
        printed = ""
        for command, shown in zip(parts[::2], parts[1::2], strict=True):
            assert status == 0 or command == "echo $?", printed
            done = subprocess.run(
                ["sh", "-c", f"(exit {status}); {command}"],
                cwd=folder,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                check=False,
            )
            status, printed = done.returncode, TENSORFLOW_LOG.sub("", done.stdout)
            assert not shown or agrees(shown, printed), f"{page.name}: $ {command}\n{printed}"
            count += 1
        assert status == 0, printed
    return count
