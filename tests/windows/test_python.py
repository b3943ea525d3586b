"""The Python package in a Windows Python under Wine."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not shutil.which("micromamba"), reason="a Windows Python needs micromamba"
)


@pytest.fixture
def python(program, folder):
    """Runs in the folder, which holds the package as a wheel would lay it out."""
    package = Path(__file__).resolve().parents[2] / "python" / "flatlite"
    (shutil.copytree(package, folder / "flatlite") / "bin").mkdir()
    shutil.copy(program, folder / "flatlite" / "bin")
    install = [Path(__file__).with_name("windows-python"), sys.executable]
    interpreter = subprocess.check_output(install, text=True).strip()

    def call(*arguments, code=0):
        command = ["wine", interpreter, *arguments]
        done = subprocess.run(command, cwd=folder, input=b"", capture_output=True)
        assert done.returncode == code, done.stderr.decode(errors="replace")
        # Python's own tracebacks are in the system's code page.
        return (done.stderr if code else done.stdout).decode(errors="replace")

    return call


def test_converts_and_runs(python):
    script = """
import flatlite, numpy as np, tempfile, os
tempfile.tempdir = os.getcwd()
samples = np.load('calibration.npy')
flatlite.convert('model', 'modèle 模型.tflite', quantize='int8', calibration=iter(samples[:, None]))
results = flatlite.run('modèle 模型.tflite', iter(samples[:3, None]))
assert list(results) == ['scores'], list(results)
runner = flatlite.Interpreter(model_path='modèle 模型.tflite').get_signature_runner()
scores = runner(image=samples[:3].astype(np.float32))['scores']
np.testing.assert_array_equal(scores, results['scores'].reshape(3, 10))
print(flatlite.TFLiteConverter.from_saved_model('model').convert()[4:8].decode())
"""
    assert python("-c", script).strip() == "TFL3"


def test_an_interpreter_reports_the_end_of_its_process(python):
    script = """
import flatlite
from flatlite._runner_process import RunnerProcess
runner = RunnerProcess(flatlite.TFLiteConverter.from_saved_model('model').convert(), [])
runner._process.kill()
runner._process.wait()
runner.reset()
"""
    assert "InternalError: the flatlite program ended" in python("-c", script, code=1)


def test_the_command_waits_and_passes_on_the_exit_code(python, folder):
    assert "wrote é 模型.tflite" in python(
        "-m", "flatlite", "convert", "model", "-o", "é 模型.tflite"
    )
    assert (folder / "é 模型.tflite").exists()
    assert "égaré" in python("-m", "flatlite", "convert", "--égaré", code=2)
    assert "模型.h5" in python("-m", "flatlite", "--keras_model_file", "模型.h5", code=1)
