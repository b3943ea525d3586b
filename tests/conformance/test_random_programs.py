"""Seeded random programs give TensorFlow's results in LiteRT, in every mode, or are refused.

FLATLITE_SEEDS=1000:5000 runs that range of seeds instead of the usual few.
"""

import collections
import multiprocessing
import os
import shutil
import subprocess

import numpy as np
import pytest
import random_programs
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from harness import assert_close, lowest_sqnr

FIRST_SEED, END_SEED = map(int, os.environ.get("FLATLITE_SEEDS", "0:200").split(":"))
SEEDS_IN_A_TEST = 50
INTERPRETERS = {"LiteRT": Interpreter, "TensorFlow 2.19": tf.lite.Interpreter}
MODES = ("float16", "weights", "dynamic", "int8", "int16x8")
UNSUPPORTED, TOO_IMPRECISE = 3, 4
NOISE_DB = 10


def run_apart(interpreter, file, calls):
    """Gives each call's outputs or error, from processes that may crash."""

    def run(pipe):
        for call in calls[len(results) :]:
            try:
                pipe.send(interpreter(str(file)).get_signature_runner()(**call.inputs))
            except (RuntimeError, ValueError) as error:
                pipe.send(str(error))

    results = []
    while len(results) < len(calls):
        receiver, sender = multiprocessing.Pipe(duplex=False)
        process = multiprocessing.get_context("fork").Process(target=run, args=(sender,))
        process.start()
        sender.close()
        try:
            while len(results) < len(calls):
                results.append(receiver.recv())
        except EOFError:
            results.append("the interpreter crashed")
        process.join()
    return results


def answered(interpreter, file, calls, tally):
    """Returns (results, expected results). A kernel may fail aloud on an empty tensor."""
    pairs = list(zip(run_apart(interpreter, file, calls), calls, strict=True))
    for result, call in pairs:
        if isinstance(result, str):
            assert call.meets_empty_tensor, result
            tally["calls that fail on an empty tensor"] += 1
    pairs = [(result, call.outputs) for result, call in pairs if not isinstance(result, str)]
    return [result for result, _ in pairs], [expected for _, expected in pairs]


def convert(flatlite, model, *flags):
    """Returns the file, or None for a clean refusal."""
    file = model / "model.tflite"
    file.unlink(missing_ok=True)
    command = [flatlite.program, "convert", model, "-o", file, "--threads", "1", *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode in (0, UNSUPPORTED, TOO_IMPRECISE), done.stderr
    assert file.exists() == (done.returncode == 0)
    if done.returncode != 0:
        print(f"{model.name} {flags[:2]} is refused: {done.stderr}")
    return file if done.returncode == 0 else None


def check_float(flatlite, model, program, tally):
    file = convert(flatlite, model)
    tally["converted" if file else "refused"] += 1
    for name, interpreter in INTERPRETERS.items() if file else ():
        try:
            assert_close(*answered(interpreter, file, program.calls, tally))
        except AssertionError as error:
            raise AssertionError(f"in {name}: {error}") from None
    return file is not None


def check_quantized(flatlite, model, program, mode, tally):
    """Judges a file on the samples that it was calibrated with."""
    calls = [call for call in program.calls if call.is_usual and not call.meets_empty_tensor]
    if not calls:
        return
    flags = ["--quantize", mode]
    if mode.startswith("int"):
        flags += ["--calibration", flatlite.save([call.inputs for call in calls])]
    file = convert(flatlite, model, *flags)
    tally[f"{mode} {'converted' if file else 'refused'}"] += 1
    if file is None:
        return
    results, expected = answered(Interpreter, file, calls, tally)
    if program.is_exact and not mode.startswith("int"):
        assert_close(results, expected, 1e-3)  # Its constants are too few to lose a digit.
        return
    for name in expected[0]:
        got, wanted = ([{name: each[name]} for each in side] for side in (results, expected))
        assert got[0][name].dtype == wanted[0][name].dtype
        # Quantization may move a value across a step, so only continuous programs have a bar.
        if not program.is_exact:
            is_silent = all(np.abs(each[name]).max() < 1e-3 for each in got + wanted)
            assert is_silent or lowest_sqnr(got, wanted) > NOISE_DB, f"{name} is noise"


@pytest.mark.parametrize("first", range(FIRST_SEED, END_SEED, SEEDS_IN_A_TEST))
def test_random_programs_keep_their_results(flatlite, tmp_path, first):
    tally, faults = collections.Counter(), []
    for seed in range(first, min(first + SEEDS_IN_A_TEST, END_SEED)):
        model, mode = tmp_path / f"seed{seed}", "float"
        program = random_programs.export(model, seed)
        try:
            if program.calls and check_float(flatlite, model, program, tally):
                for mode in MODES[seed // 2 % 3], MODES[3 + seed // 2 % 2]:
                    check_quantized(flatlite, model, program, mode, tally)
            shutil.rmtree(model)
        except AssertionError as error:
            faults.append(f"seed {seed}, {mode}: {error}\n{program.story}")
    print(dict(tally))
    assert not faults, "\n\n".join(faults)
    assert tally["refused"] <= tally["converted"] / 4 + 1
