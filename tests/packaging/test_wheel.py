"""The Python package, installed by pip into new environments that have no TensorFlow."""

import json
import platform
import sys
import tarfile
import zipfile

import pytest
import tomllib
from tools import BUILD, PIP, ROOT, SCRIPTS, call, copy_examples, is_tflite, with_scripts
from wheel_checks import check_contents, check_linux_tags

CIBUILDWHEEL = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["cibuildwheel"]


def new_environment(folder, requirement, **options):
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    call(*PIP, "--python", folder / "bin/python", "install", "--no-compile", requirement, **options)
    return folder / "bin"


def tag(wheel, folder, **options):
    """As cibuildwheel does for a release."""
    command = CIBUILDWHEEL["linux"]["repair-wheel-command"].format(wheel=wheel, dest_dir=folder)
    return call("sh", "-c", command, cwd=ROOT, env=with_scripts(SCRIPTS), **options)


@pytest.fixture(scope="module")
def source_archive(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("source_archive")
    call(sys.executable, "-m", "build", "--sdist", "--outdir", folder, repository)
    (file,) = folder.iterdir()
    return file


@pytest.fixture(scope="module")
def wheel(source_archive, reusing_objects, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    flags = ("--no-deps", "--no-cache-dir", "--wheel-dir", folder)
    call(*PIP, "wheel", *flags, source_archive, env=reusing_objects)
    (untagged,) = folder.glob("flatlite-*-py3-none-linux_*.whl")
    tag(untagged, folder / "tagged")
    (file,) = (folder / "tagged").iterdir()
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


def test_command_of_cibuildwheel_converts_a_model(from_wheel, tmp_path):
    command = CIBUILDWHEEL["test-command"].format(project=ROOT)
    call("sh", "-c", command, cwd=tmp_path, env=with_scripts(from_wheel))
    assert is_tflite(tmp_path / "out.tflite")


def test_source_archive_holds_all_but_the_tests(source_archive, repository):
    call(sys.executable, "-m", "twine", "check", "--strict", source_archive)
    with tarfile.open(source_archive) as archive:
        held = {name.partition("/")[2] for name in archive.getnames()}
    listed = call("git", "ls-files", ":!tests", ":!testdata", cwd=repository)
    assert held == {"PKG-INFO", *listed.splitlines()}


def test_contents(wheel):
    check_contents(wheel, "flatlite/bin/flatlite")


def test_tags(wheel, tmp_path):
    check_linux_tags(wheel, platform.machine(), tmp_path)


@pytest.mark.parametrize(
    ("program", "message"),
    [(BUILD / "flatlite", "linked dynamically"), (__file__, "needs a program")],
)
def test_only_a_static_program_gets_the_tags(program, message, tmp_path):
    wheel = tmp_path / "flatlite-1-py3-none-linux_x86_64.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.write(program, "flatlite/bin/flatlite")
    assert message in tag(wheel, tmp_path / "tagged", exit_code=1)
    assert not (tmp_path / "tagged").exists()


def test_command_line(wheel, from_wheel):
    version = wheel.name.split("-")[1]
    assert call(from_wheel / "python", "-m", "flatlite", "--version") == f"flatlite {version}\n"
    assert "MODEL is missing" in call(from_wheel / "flatlite", "convert", exit_code=2)
    assert call(from_wheel / "flatlite", "--man").startswith(".TH FLATLITE 1")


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
