"""Runs clang-tidy on the project's C++, or on the folders that are named.

Most of clang-tidy's time goes into library headers, so each target's files are checked together, as
CMake's unity bundles. A bundle that passed is skipped until a file that it includes changes.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Unit:
    """A bundle, or a file that is compiled alone."""

    file: Path
    directory: Path
    compiler: list[str]  # With its flags, without its input and output.
    clang_flags: tuple[str, ...] = ()  # For a unit that CMake's database lacks.

    def sources(self) -> list[Path]:
        included = re.findall(r'^#include "(/.*\.cc)"', self.file.read_text(), re.MULTILINE)
        return [Path(name) for name in included] or [self.file]


def output_of(command: list[str], directory: Path = ROOT) -> str:
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{shlex.join(command)}\n{done.stdout}{done.stderr}")
    return done.stdout


def configure(build: Path) -> list[Unit]:
    settings = ["UNITY_BUILD=ON", "UNITY_BUILD_BATCH_SIZE=0", "EXPORT_COMPILE_COMMANDS=ON"]
    output_of(["cmake", "-B", str(build), "-G", "Ninja", *(f"-DCMAKE_{s}" for s in settings)])
    targets = output_of(["ninja", "-C", str(build), "-t", "targets", "all"])
    generated = re.findall(r"^(schema/\S+\.h): CUSTOM_COMMAND", targets, re.MULTILINE)
    output_of(["ninja", "-C", str(build), *generated])

    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        unit = Unit(Path(entry["file"]), Path(entry["directory"]), words[: words.index("-o")])
        if not any(build in source.parents for source in unit.sources()):
            units.append(unit)
    return units + windows_units(build)


def windows_units(build: Path) -> list[Unit]:
    """The sources that only a build for Windows compiles, with MinGW's headers."""
    mingw = "x86_64-w64-mingw32"
    compiler = f"{mingw}-g++-posix"
    library = Path(output_of([compiler, "-print-file-name=include/c++"]).strip())
    flags = ["-std=c++20", "-DNOMINMAX", "-DWIN32_LEAN_AND_MEAN", "-idirafter/usr/include"]
    flags += [f"-I{ROOT}", f"-I{ROOT / 'include'}"]
    for_clang = (f"--target={mingw}", f"-isystem{library}", f"-isystem{library / mingw}")
    units = []
    for number, folder in enumerate(["support/windows", "tests/support/windows"]):
        bundle = build / f"windows_{number}.cc"
        sources = sorted((ROOT / folder).glob("*.cc"))
        bundle.write_text("".join(f'#include "{source}"\n' for source in sources))
        units.append(Unit(bundle, build, [compiler, *flags], ("--", *for_clang, *flags)))
    return units


def portable(text: str) -> bytes:
    """Without the checkout's place, so that another clone shares the cache."""
    return text.replace(str(ROOT), "").encode()


@cache
def digest_of(file: Path) -> bytes:
    return hashlib.sha256(portable(file.read_text(errors="replace"))).digest()


def cache_key(unit: Unit, tidy: list[str]) -> str:
    rule = output_of([*unit.compiler, "-M", str(unit.file)], unit.directory)
    included = shlex.split(rule.replace("\\\n", " "))[1:]
    key = hashlib.sha256(portable(shlex.join(unit.compiler)))
    key.update(output_of([tidy[0], "--version"]).split("Host CPU")[0].encode())
    for file in (Path(__file__), ROOT / ".clang-tidy", *map(Path, included)):
        key.update(digest_of(unit.directory / file))
    return key.hexdigest()


def check(unit: Unit, tidy: list[str], passed: Path) -> bool:
    marker = passed / cache_key(unit, tidy)
    if marker.exists():
        return True
    command = [*tidy, str(unit.file), *unit.clang_flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    sources = unit.sources()
    name = sources[0].relative_to(ROOT)
    if done.returncode != 0:
        print(f"{done.stdout}{done.stderr}clang-tidy: FAILED {name}", flush=True)
        return False
    print(f"clang-tidy: {name} and {len(sources) - 1} more", flush=True)
    marker.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[ROOT])
    parser.add_argument("--build", type=Path, default=ROOT / "build-lint")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/flatlite/tidy")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    build = arguments.build.resolve()
    folders = {folder.resolve() for folder in arguments.folders}
    units = [unit for unit in configure(build) if folders & set(unit.sources()[0].parents)]
    units.sort(key=lambda unit: -len(unit.sources()))
    ours = "|".join(
        re.escape(str(folder))
        for folder in sorted(ROOT.iterdir())
        if folder.is_dir() and folder != build and folder not in build.parents
    )
    tidy = [
        "clang-tidy",
        "--quiet",
        f"-p={build}",
        f"--config-file={ROOT / '.clang-tidy'}",
        "--checks=-bugprone-suspicious-include",  # A bundle is a list of included sources.
        f"--header-filter=^({ours})/",
    ]
    arguments.cache.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(lambda unit: check(unit, tidy, arguments.cache), units))
    print(f"clang-tidy: {sum(results)} of {len(results)} units are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
