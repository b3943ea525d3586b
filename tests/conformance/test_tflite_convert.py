"""The Python package's command in place of tflite_convert, and on Keras files."""

import json
import subprocess
import sys

import keras
import numpy as np
import pytest
import tf_keras
from ai_edge_litert.interpreter import Interpreter
from harness import TESTDATA, assert_close, lowest_sqnr, random_samples, run_litert
from tensorflow.lite.python import tflite_convert

pytestmark = pytest.mark.usefixtures("package_calls_program")

SAMPLES = random_samples(20, x=(1, 4))


def command(*arguments, exit_code=0):
    words = [sys.executable, "-m", "flatlite", *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == exit_code, done.stderr
    return done


def test_both_take_the_same_words(tmp_path, monkeypatch):
    flags = [f"--saved_model_dir={TESTDATA / 'two_signatures/model'}"]
    flags += ["--saved_model_signature_key=embed,serving_default", "--saved_model_tag_set", "serve"]
    flags += ["--experimental_new_converter", "True", "--inference_type=float"]
    flags += ["--drop_control_dependency", "--output_file"]
    ours, theirs = tmp_path / "ours.tflite", tmp_path / "theirs.tflite"
    command(*flags, ours)
    monkeypatch.setattr(sys, "argv", ["tflite_convert", *flags, str(theirs)])
    tflite_convert.run_main(None)
    signatures = [Interpreter(str(file)).get_signature_list() for file in (ours, theirs)]
    assert signatures[0] == signatures[1]
    samples = random_samples(2, x=(1, 6))
    assert_close(run_litert(ours, samples, "embed"), run_litert(theirs, samples, "embed"))


@pytest.mark.parametrize("is_v2", [False, True])
def test_every_flag_of_tflite_convert_is_known(is_v2, program):
    for action in tflite_convert._get_parser(is_v2)._actions[1:]:
        words = [action.option_strings[0], *([] if action.nargs == 0 else ["true"])]
        done = subprocess.run([program, *words], capture_output=True, text=True, check=False)
        assert done.returncode == 2
        for complaint in ("there is no option", "too many", "subcommand"):
            assert complaint not in done.stderr, words


def saved_keras_model(library, file, *layers):
    x = library.Input((4,), name="x")
    model = library.Model(x, library.Sequential([*layers, library.layers.Dense(3)], name="y")(x))
    model.save(file)
    return model


@pytest.mark.parametrize(
    ("library", "suffix", "output"),
    [(keras, ".keras", "output_0"), (keras, ".h5", "output_0"), (tf_keras, ".h5", "y")],
)
def test_keras_file_with_flatlites_own_flags(library, suffix, output, tmp_path):
    model = saved_keras_model(library, tmp_path / f"model{suffix}")
    file = (tmp_path / f"model{suffix}").rename(tmp_path / "any name.keras")
    np.save(tmp_path / "x.npy", [sample["x"] for sample in SAMPLES])
    flags = ("--quantize", "int8", "--calibration", tmp_path / "x.npy", "--json")
    done = command(f"--keras_model_file={file}", "-o", tmp_path / "m.tflite", *flags)
    assert json.loads(done.stdout)["result"]["quantize"] == "int8"
    expected = [{output: model(sample["x"]).numpy()} for sample in SAMPLES]
    assert lowest_sqnr(run_litert(tmp_path / "m.tflite", SAMPLES), expected) > 30


@pytest.mark.parametrize(("library", "suffix"), [(keras, ".keras"), (tf_keras, ".h5")])
def test_code_in_a_keras_file_does_not_run(library, suffix, tmp_path):
    file = tmp_path / f"model{suffix}"
    saved_keras_model(library, file, library.layers.Lambda(lambda x: print("it ran") or x))
    flags = ("--keras_model_file", file, "-o", tmp_path / "m.tflite", "--json")
    done = command("convert", *flags, exit_code=1)
    assert "it ran" not in done.stdout
    error = json.loads(done.stdout)["error"]
    assert error["kind"] == "bad_input" and "code execution" in error["message"]


def test_mistakes_are_found_before_keras_starts(tmp_path):
    file, output = tmp_path / "model.keras", tmp_path / "m.tflite"
    saved_keras_model(keras, file)
    (tmp_path / "text.h5").write_text("text")
    for arguments, exit_code, words in [
        (("convert", file, "-o", output), 1, "--keras_model_file"),
        (("--keras_model_file", file, f"--output_file={file}"), 2, "is the Keras file"),
        (("--keras_model_file", file, "-o", output, "--depfile=m.d"), 2, "--depfile"),
        (("--keras_model_file", tmp_path / "text.h5", "-o", output), 1, "neither"),
        (("--keras_model_file", tmp_path / "missing.h5", "-o", output), 1, "cannot read"),
        (("-o", output, "--keras_model_file"), 2, "needs a .keras"),
    ]:
        assert words in command(*arguments, exit_code=exit_code).stderr
