#!/usr/bin/env python3
"""Copies a Linux wheel of flatlite into a folder, with manylinux and musllinux tags.

A static program needs no C library, so one wheel suits both kinds of system. auditwheel would give
it only the tags of the system that built it.

Usage: tag_wheel.py WHEEL FOLDER
"""

import io
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

PROCESSORS = {"EM_X86_64": "x86_64", "EM_AARCH64": "aarch64"}
# Older tags stand for kernels that a static glibc refuses: it needs Linux 3.2, or 3.7 on Arm.
SYSTEMS = ("manylinux_2_17", "manylinux2014", "musllinux_1_1")


def processor_of(wheel: Path) -> str:
    """Exits unless all the code in the wheel is static, and for one processor."""
    machines = set()
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            content = archive.read(name)
            if not content.startswith(b"\x7fELF"):
                continue
            code = ELFFile(io.BytesIO(content))
            if any(part["p_type"] in ("PT_INTERP", "PT_DYNAMIC") for part in code.iter_segments()):
                sys.exit(f"{name} is linked dynamically. Build with FLATLITE_STATIC_PROGRAM on")
            machines.add(code["e_machine"])
    if len(machines) != 1 or not machines <= PROCESSORS.keys():
        sys.exit(f"{wheel} needs a program for x86-64 or for aarch64, but has {sorted(machines)}")
    return PROCESSORS[machines.pop()]


def main(wheel: Path, folder: Path) -> None:
    processor = processor_of(wheel)
    tags = ".".join(f"{system}_{processor}" for system in SYSTEMS)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copy(wheel, scratch)
        command = [sys.executable, "-m", "wheel", "tags", "--remove", "--platform-tag", tags, copy]
        subprocess.run(command, check=True)
        (tagged,) = Path(scratch).iterdir()
        shutil.copy(tagged, folder)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
