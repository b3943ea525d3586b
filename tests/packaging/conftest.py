"""An installed copy, and a copy of the sources, both outside the checkout."""

import re
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tools", "wheel_checks")

from tools import BUILD, ROOT, call  # noqa: E402

sys.path.insert(0, str(ROOT / "python"))


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Moved after installing, so that no path may be built in."""
    folder = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="session")
def program(prefix):
    return prefix / "bin" / "flatlite"


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the working tree as it is now."""
    folder = tmp_path_factory.mktemp("repository")
    listed = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")
    call(*git, "init", "--initial-branch=main", cwd=folder)
    call(*git, "add", "--all", cwd=folder)
    call(*git, "commit", "--no-gpg-sign", "--message=Test", cwd=folder)
    return folder


@pytest.fixture(scope="session")
def reusing_objects(tmp_path_factory):
    """The environment in which another build of flatlite takes this one's code."""
    if not (BUILD / "build.ninja").exists():
        return {}
    folder = tmp_path_factory.mktemp("objects")
    cache = (BUILD / "CMakeCache.txt").read_text()
    compiler = re.search(r"^CMAKE_CXX_COMPILER:\w+=(.*)", cache, re.MULTILINE)[1]
    call(compiler, "-c", "-x", "c++", "/dev/null", "-o", folder / "empty.o")
    objects = defaultdict(list)
    for path in call("ninja", "-t", "inputs", "flatlite", cwd=BUILD).splitlines():
        if found := re.search(r"CMakeFiles/(flatlite\w*)\.dir/.*\.o$", path):
            objects[found[1]].append(path)
    assert "flatlite_runtime" in objects
    for target, paths in objects.items():
        call("ld", "--relocatable", "-o", folder / f"{target}.o", *paths, cwd=BUILD)
    return {
        "CMAKE_CXX_COMPILER_LAUNCHER": Path(__file__).with_name("reuse_objects.sh"),
        "CXX": compiler,
        "REUSED_OBJECTS": folder,
    }


@pytest.fixture
def installed_program(program, monkeypatch):
    """Has the Python package, imported from the sources, call the installed program."""
    monkeypatch.setenv("FLATLITE_PROGRAM", str(program))
