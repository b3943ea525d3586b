"""What `make wheels` built, each in a new environment of its own system's Python."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from tools import DEMO, PIP, ROOT, call, copy_examples, is_tflite
from wheel_checks import check_contents, check_linux_tags

WHEELS = Path(os.environ["FLATLITE_WHEELS"]).resolve()
CACHE = Path(os.environ["CACHE"]).resolve()


def wheel_for(platform):
    (file,) = WHEELS.glob(f"flatlite-*-py3-none-*{platform}.whl")
    return file


def install_and_convert(python, wheel, platform, folder, env=None):
    """`python` is the command that starts the new environment's Python, whose own pip installs."""
    downloads = folder / "downloads"
    wanted = ("--only-binary=:all:", "--python-version=3.11", f"--platform={platform}")
    # Wine 8 lacks functions that NumPy 2 calls.
    call(*PIP, "download", *wanted, "--dest", downloads, "pip==25.2", "numpy==1.26.4")
    (pip,) = downloads.glob("pip-*.whl")
    options = dict(cwd=folder, env=env, stdin=subprocess.DEVNULL)
    install = ("install", "--no-compile", "--no-index", "--find-links=downloads")
    shutil.copy(wheel, folder)
    call(*python, f"downloads/{pip.name}/pip", *install, wheel.name, **options)
    copy_examples(folder)
    printed = call(*python, "examples/python/quantize.py", "out.tflite", **options)
    assert float(printed.split()[-1]) > 0.8


def test_source_archive():
    (file,) = WHEELS.glob("flatlite-*.tar.gz")
    call(sys.executable, "-m", "twine", "check", "--strict", file)


@pytest.mark.parametrize(("processor", "emulator"), [("x86_64", None), ("aarch64", "qemu-aarch64")])
def test_linux_wheel(processor, emulator, tmp_path):
    check_contents(wheel_for(processor), "flatlite/bin/flatlite")
    check_linux_tags(wheel_for(processor), processor, tmp_path, emulator)


def test_x86_64_python_converts(tmp_path):
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = [tmp_path / "venv/bin/python"]
    install_and_convert(python, wheel_for("x86_64"), "manylinux2014_x86_64", tmp_path)


def test_aarch64_python_converts(tmp_path):
    packages = CACHE / "arm64-python"
    call(ROOT / "tests/arm/unpack-packages", packages, "python3.11")
    libraries = f"LD_LIBRARY_PATH={packages}/usr/lib/aarch64-linux-gnu"
    qemu = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", libraries)
    call(*qemu, packages / "usr/bin/python3.11", "-m", "venv", "--without-pip", tmp_path / "venv")
    # QEMU does not follow into the programs that Python starts.
    program = tmp_path / "venv/lib/python3.11/site-packages/flatlite/bin/flatlite"
    starter = tmp_path / "start"
    starter.write_text(f'#!/bin/sh\nexec qemu-aarch64 "{program}" "$@"\n')
    starter.chmod(0o755)
    python, env = [*qemu, tmp_path / "venv/bin/python"], {"FLATLITE_PROGRAM": starter}
    install_and_convert(python, wheel_for("aarch64"), "manylinux2014_aarch64", tmp_path, env)


def test_windows_wheel(tmp_path):
    check_contents(wheel_for("win_amd64"), "flatlite/bin/flatlite.exe")
    zipfile.ZipFile(wheel_for("win_amd64")).extractall(tmp_path)
    assert (tmp_path / "flatlite/licences/libraries/mingw/copyright").is_file()
    shutil.copytree(DEMO / "model", tmp_path / "model")
    flags = ("convert", "model", "-o", "out.tflite", "--verify")
    call("wine", tmp_path / "flatlite/bin/flatlite.exe", *flags, cwd=tmp_path)
    assert is_tflite(tmp_path / "out.tflite")


@pytest.mark.skipif(not shutil.which("micromamba"), reason="a Windows Python needs micromamba")
def test_windows_python_converts(tmp_path):
    python = call(ROOT / "tests/windows/windows-python", sys.executable).splitlines()[-1]
    options = dict(cwd=tmp_path, stdin=subprocess.DEVNULL)
    call("wine", python, "-m", "venv", "--without-pip", "venv", **options)
    scripts = tmp_path / "venv/Scripts"
    install_and_convert(
        ["wine", scripts / "python.exe"], wheel_for("win_amd64"), "win_amd64", tmp_path
    )
    assert "CONV_2D" in call("wine", scripts / "flatlite.exe", "inspect", "out.tflite", **options)
