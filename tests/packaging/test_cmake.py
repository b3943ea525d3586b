"""find_package, add_subdirectory, FetchContent and flatlite_add_model."""

import shutil

import numpy as np
import pytest
from tools import DEMO, TESTDATA, call, copy_examples, is_tflite

FIND_PACKAGE = "find_package(flatlite 0.1 REQUIRED)"
WITHOUT_PROTOBUF = "-DCMAKE_DISABLE_FIND_PACKAGE_Protobuf=ON"


def configure(source, *flags, generator="Ninja", **options):
    return call("cmake", "-S", source, "-B", source / "build", "-G", generator, *flags, **options)


def build(source, *flags, **options):
    return call("cmake", "--build", source / "build", *flags, **options)


def write_project(folder, languages, text):
    header = f"cmake_minimum_required(VERSION 3.20)\nproject(user {languages})\n"
    (folder / "CMakeLists.txt").write_text(header + text)


def check_example(example):
    assert call(example / "build/classify") == "trousers\n"
    assert "protobuf" not in call("readelf", "--dynamic", "--symbols", example / "build/classify")
    output = example / "out.tflite"
    printed = call(example / "build/quantize", DEMO / "model", DEMO / "calibration.npy", output)
    assert float(printed.split()[-2]) > 20
    assert is_tflite(output)
    assert "missing" in call(example / "build/quantize", "missing", "x.npy", output, exit_code=1)


def test_example_against_the_installed_copy(prefix, tmp_path):
    example = copy_examples(tmp_path) / "cmake"
    configure(example, f"-DCMAKE_PREFIX_PATH={prefix}")
    build(example)
    check_example(example)


@pytest.mark.parametrize(
    "inclusion",
    [
        'add_subdirectory("{repository}" flatlite)',
        """include(FetchContent)
           FetchContent_Declare(flatlite GIT_REPOSITORY "{repository}" GIT_TAG main)
           FetchContent_MakeAvailable(flatlite)""",
    ],
    ids=["add_subdirectory", "FetchContent"],
)
def test_example_with_the_sources(inclusion, repository, reusing_objects, tmp_path):
    example = copy_examples(tmp_path) / "cmake"
    lists = example / "CMakeLists.txt"
    assert FIND_PACKAGE in lists.read_text()
    lists.write_text(
        lists.read_text().replace(FIND_PACKAGE, inclusion.format(repository=repository))
    )
    # Folders with names as common as support/ must not be on a user's include path.
    with (example / "classify.cc").open("a") as source:
        source.write('#if __has_include("support/status.h")\n#error\n#endif\n')
    configure(example, "-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON", env=reusing_objects)
    build(example, env=reusing_objects)
    check_example(example)

    assert "CMAKE_BUILD_TYPE:STRING=\n" in (example / "build/CMakeCache.txt").read_text()
    call("cmake", "--install", example / "build", "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_runtime_only_build_needs_no_protobuf(repository, program, reusing_objects, tmp_path):
    runtime, prefix = tmp_path / "runtime", tmp_path / "prefix"
    flags = ("-G", "Ninja", "-DFLATLITE_RUNTIME_ONLY=ON", WITHOUT_PROTOBUF)
    call("cmake", "-S", repository, "-B", runtime, *flags, env=reusing_objects)
    call("cmake", "--build", runtime, env=reusing_objects)
    call("cmake", "--install", runtime, "--prefix", prefix)

    example = copy_examples(tmp_path) / "cmake"
    lists = example / "CMakeLists.txt"
    lists.write_text(lists.read_text().partition("add_executable(quantize")[0])
    flags = (f"-DCMAKE_PREFIX_PATH={prefix}", f"-DFLATLITE_PROGRAM={program}", WITHOUT_PROTOBUF)
    configure(example, *flags)
    build(example)
    assert call(example / "build/classify") == "trousers\n"


@pytest.mark.parametrize(
    ("component", "hidden", "found"),
    [
        ("runtime", "Protobuf", True),
        ("program", "absl", True),
        ("converter", "Protobuf", False),
        ("converter", "GTest", True),
        ("nonsense", "GTest", False),
    ],
)
def test_component_needs_only_its_own_dependencies(component, hidden, found, prefix, tmp_path):
    write_project(
        tmp_path,
        "CXX",
        f"""find_package(flatlite COMPONENTS {component})
            if(flatlite_FOUND AND TARGET flatlite::{component})
              message("usable")
            endif()""",
    )
    flags = (f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_DISABLE_FIND_PACKAGE_{hidden}=ON")
    assert ("usable\n" in configure(tmp_path, *flags)) == found


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_model_is_converted_again_only_when_its_files_change(generator, prefix, tmp_path):
    source = tmp_path / "my project"
    shutil.copytree(TESTDATA / "two_signatures/model", source / "saved model")
    (source / "samples").mkdir()
    rows = np.random.default_rng(0).uniform(-1, 1, (3, 1, 6)).astype(np.float32)
    np.save(source / "samples/0.npy", rows[0])
    (source / "models").mkdir()
    (source / "models/CMakeLists.txt").write_text("""
        flatlite_add_model(net EMBED MODEL "../saved model" OUTPUT deep/net.tflite QUANTIZE int8
                           CALIBRATION ../samples OPTIONS --signature embed)""")
    (source / "dump.c").write_text("""
        #include <stdio.h>
        #include "net.h"
        int main(void) { return fwrite(net_data, NET_SIZE, 1, fopen("dumped", "wb")) != 1; }""")
    write_project(
        source,
        "C",
        """find_package(flatlite REQUIRED COMPONENTS program)
           add_subdirectory(models)
           add_executable(dump dump.c)
           target_link_libraries(dump PRIVATE net)""",
    )
    configure(source, f"-DCMAKE_PREFIX_PATH={prefix}", generator=generator)

    def converts_once():
        assert build(source).count("Converting the model net") == 1
        assert "Converting" not in build(source)
        call(source / "build/dump", cwd=source)
        data = (source / "build/models/deep/net.tflite").read_bytes()
        assert (source / "dumped").read_bytes() == data
        return data

    first = converts_once()
    next((source / "saved model/variables").glob("*.data-*")).touch()
    assert converts_once() == first
    np.save(source / "samples/0.npy", 2 * rows[1])
    second = converts_once()
    np.save(source / "samples/1.npy", 4 * rows[2])
    third = converts_once()
    (source / "samples/1.npy").unlink()
    assert converts_once() == second
    assert len({first, second, third}) == 3


def test_missed_budget_fails_the_build(prefix, tmp_path):
    model = f'flatlite_add_model(net MODEL "{DEMO}/model" OPTIONS --max-size 1kB)'
    write_project(tmp_path, "NONE", f"find_package(flatlite COMPONENTS program)\n{model}")
    configure(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "over --max-size" in build(tmp_path, exit_code=None)
    assert not (tmp_path / "build/net.tflite").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("QUANTIZE int8", "MODEL is missing"),
        ("MODEL m QUANTIZE", "QUANTIZE has no value"),
        ("MODEL m --strip", "unknown arguments '--strip'"),
    ],
)
def test_wrong_arguments(arguments, message, prefix, tmp_path):
    text = f"find_package(flatlite COMPONENTS program)\nflatlite_add_model(net {arguments})"
    write_project(tmp_path, "NONE", text)
    assert message in configure(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", exit_code=None)
