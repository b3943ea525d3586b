"""The Python package, installed by pip into new environments that have no TensorFlow."""

import json
import sys
import zipfile

import pytest
from tools import call, copy_examples

PIP = ("-m", "pip", "--disable-pip-version-check")


def new_environment(folder, requirement, **options):
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    call(
        sys.executable,
        *PIP,
        "--python",
        folder / "bin/python",
        "install",
        "--no-compile",
        requirement,
        **options,
    )
    return folder / "bin"


@pytest.fixture(scope="module")
def wheel(repository, reusing_objects, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call("git", "clone", repository, folder / "sources")
    command = (sys.executable, *PIP, "wheel", "--no-deps", "--wheel-dir", folder, ".")
    call(*command, cwd=folder / "sources", env=reusing_objects)
    (file,) = folder.glob("flatlite-*-py3-none-linux_*.whl")
    return file


@pytest.fixture(scope="module")
def from_wheel(wheel, tmp_path_factory):
    return new_environment(tmp_path_factory.mktemp("from wheel"), wheel)


@pytest.fixture(scope="module")
def from_git(repository, reusing_objects, tmp_path_factory):
    folder = tmp_path_factory.mktemp("from_git")
    return new_environment(folder, f"git+{repository.as_uri()}", env=reusing_objects)


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_example_converts_the_demo_to_int8(source, request, tmp_path):
    scripts = request.getfixturevalue(source)
    installed = scripts.parent.glob("lib/*/site-packages/*.dist-info")
    assert {path.name.split("-")[0] for path in installed} == {"flatlite", "numpy"}

    script = copy_examples(tmp_path) / "python/quantize.py"
    printed = call(scripts / "python", "-W", "error", script, "out.tflite", cwd=tmp_path)
    assert float(printed.split()[-1]) > 0.8
    found = json.loads(call(scripts / "flatlite", "inspect", tmp_path / "out.tflite", "--json"))
    layers = found["result"]["file"]["layers"]
    assert {layer["type"] for layer in layers if layer["op"] == "CONV_2D"} == {"int8"}


def test_wheel_holds_the_static_program_and_no_library(wheel, from_wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert not [name for name in names if name.endswith((".a", ".h", ".cmake"))]
    path = call(from_wheel / "python", "-c", "import flatlite; print(flatlite.program())").strip()
    assert "no dynamic section" in call("readelf", "--dynamic", path, env={"LC_ALL": "C"})


def test_command_line(wheel, from_wheel):
    version = wheel.name.split("-")[1]
    assert call(from_wheel / "python", "-m", "flatlite", "--version") == f"flatlite {version}\n"
    assert "MODEL is missing" in call(from_wheel / "flatlite", "convert", exit_code=2)


def test_type_checkers_see_the_types(from_wheel, tmp_path):
    script = copy_examples(tmp_path) / "python/quantize.py"
    (tmp_path / "wrong.py").write_text(
        "import flatlite\n"
        "flatlite.convert('a', 'b', quantize='int8', max_size='1MB')['file']['bytes'] + 1\n"
        "flatlite.convert('a', 'b', quantize='int7')\n"
        "flatlite.convert('a', 'b', quantise='int8')\n"
    )
    mypy = (sys.executable, "-m", "mypy", "--strict", "--python-executable", from_wheel / "python")
    printed = call(*mypy, script, "wrong.py", cwd=tmp_path, exit_code=1)
    errors = [line.split(": ")[0] for line in printed.splitlines() if ": error:" in line]
    assert errors == ["wrong.py:3", "wrong.py:4"], printed
