"""The static program, the tarball and the .deb."""

import shutil
import signal
import subprocess
import tarfile
import time

import pytest
from tools import BUILD, CHROOT, DEMO, RELEASE, SCRIPTS, TESTDATA, call, is_tflite, with_scripts


def test_is_static_stripped_and_small(program):
    assert "no dynamic section" in call("readelf", "--dynamic", program, env={"LC_ALL": "C"})
    assert ".symtab" not in call("readelf", "--sections", program)
    assert program.stat().st_size < 10_000_000


def test_converts_in_an_empty_root_as_the_shared_build_does(program, tmp_path):
    root = tmp_path / "root"
    shutil.copytree(DEMO, root)
    shutil.copy(program, root)
    flags = ("convert", "model", "--quantize", "int8", "--calibration", "calibration.npy")
    call(*CHROOT, root, "/flatlite", *flags, "-o", "static.tflite")
    call(BUILD / "flatlite", *flags, "-o", "shared.tflite", cwd=root)
    assert is_tflite(root / "static.tflite")
    assert (root / "static.tflite").read_bytes() == (root / "shared.tflite").read_bytes()


def test_signal_leaves_no_litter_where_unfinished_files_need_names(program, tmp_path):
    """Without /proc, as on a network file system, an output is written under a temporary name."""
    shutil.copy(program, tmp_path)
    call(program, "convert", TESTDATA / "branch_in_loop/model", "-o", tmp_path / "m.tflite")
    (tmp_path / "rows.csv").write_text("100000000,0,0,0\n")  # 400 million rounds of its loop.
    (tmp_path / "out.npz").write_text("earlier")
    before = set(tmp_path.iterdir())
    run = ("/flatlite", "run", "m.tflite", "--input", "rows.csv", "-o", "out.npz")
    with subprocess.Popen([*CHROOT, tmp_path, *run]) as process:
        while process.poll() is None and set(tmp_path.iterdir()) == before:
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert set(tmp_path.iterdir()) == before
    assert (tmp_path / "out.npz").read_text() == "earlier"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return folder


def check_unpacked(prefix, scratch):
    assert [path.name for path in (prefix / "bin").iterdir()] == ["flatlite"]
    assert "Apache License" in (prefix / "share/doc/flatlite/copyright").read_text()
    assert "Abseil" in (prefix / "share/doc/flatlite/libraries/abseil/copyright").read_text()
    for pattern in ["man/man1/*", "bash-completion/*/*", "zsh/*/_flatlite", "fish/*/*.fish"]:
        assert len(list((prefix / "share").glob(pattern))) == 1, pattern
    (scratch / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.20)
        project(models NONE)
        find_package(flatlite REQUIRED)
        flatlite_add_model(demo MODEL "{DEMO}/model")""")
    call("cmake", "-S", scratch, "-B", scratch / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", scratch / "build")
    assert is_tflite(scratch / "build/demo.tflite")


def test_tarball(packages, tmp_path):
    (file,) = packages.glob("flatlite-*.tar.gz")
    with tarfile.open(file) as archive:
        (top,) = {name.split("/")[0] for name in archive.getnames()}
    call("tar", "--extract", "--file", file, "--directory", tmp_path)
    check_unpacked(tmp_path / top, tmp_path)


def test_release_workflow_converts_a_model_with_the_tarball(packages, repository, tmp_path):
    call("git", "clone", repository, tmp_path)
    shutil.copytree(packages, tmp_path / "dist", ignore=shutil.ignore_patterns("_CPack*"))
    steps = {step.get("name"): step for step in RELEASE["jobs"]["programs"]["steps"]}
    script = steps["Convert a model with the archive"]["run"]
    call("bash", "-eo", "pipefail", "-c", script, cwd=tmp_path, env=with_scripts(SCRIPTS))
    assert is_tflite(tmp_path / "unpacked/demo/int8.tflite")


def test_deb(packages, program, tmp_path):
    (file,) = packages.glob("flatlite_*.deb")
    fields = "${Package} ${Version}\n${Depends}"
    assert call("dpkg-deb", "--show", f"--showformat={fields}", file) == call(program, "--version")
    call("dpkg-deb", "--extract", file, tmp_path)
    check_unpacked(tmp_path / "usr", tmp_path)
    assert (tmp_path / "usr/share/zsh/vendor-completions/_flatlite").is_file()


def test_lintian_accepts_the_deb(packages):
    (file,) = packages.glob("flatlite_*.deb")
    call("lintian", "--fail-on", "error,warning", file)
