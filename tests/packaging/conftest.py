"""An installed copy, and a copy of the sources, both outside the checkout."""

import shutil
import sys

import pytest

pytest.register_assert_rewrite("tools")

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


@pytest.fixture
def installed_program(program, monkeypatch):
    """Has the Python package, imported from the sources, call the installed program."""
    monkeypatch.setenv("FLATLITE_PROGRAM", str(program))
