"""Exports models with TensorFlow, converts them with flatlite, and runs the files in LiteRT."""

import json
import subprocess
from pathlib import Path

import numpy as np
import tensorflow as tf
from ai_edge_litert import interpreter as litert

ROOT = Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "testdata"


class Flatlite:
    """The program under test. It writes into one test's scratch folder."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self._files = 0

    def path(self, suffix):
        self._files += 1
        return self.folder / f"file{self._files}{suffix}"

    def call(self, *arguments, exit_code=0):
        """Returns what --json prints."""
        command = [str(part) for part in (self.program, *arguments, "--json")]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
        assert done.returncode == exit_code, done.stderr
        return json.loads(done.stdout)

    def save(self, samples):
        """Writes a list of {input: array} as an .npz of samples."""
        file = self.path(".npz")
        np.savez(file, **{name: np.stack([s[name] for s in samples]) for name in samples[0]})
        return file

    def convert(self, model, *flags, calibration=None):
        output = self.path(".tflite")
        if calibration is not None:
            flags += ("--calibration", self.save(calibration))
        self.call("convert", model, "-o", output, *flags)
        return output

    def run(self, file, samples, *flags):
        """Runs the samples in flatlite's own runtime. Returns {output: array} for each."""
        output = self.path(".npz")
        self.call("run", file, "--input", self.save(samples), "-o", output, *flags)
        results = [{} for _ in samples]
        for key, array in np.load(output).items():
            name, _, index = key.rpartition("/")
            if name and index.isdigit():
                results[int(index)][name] = array
            else:
                for result, row in zip(results, array, strict=True):
                    result[key] = np.asarray(row)
        return results


def export_function(folder, function, **specs):
    """Saves a function of tf.TensorSpec arguments, by name, as the signature serving_default."""
    module = tf.Module()
    module.function = tf.function(function)
    concrete = module.function.get_concrete_function(**specs)
    module.captured = list(concrete.variables)
    tf.saved_model.save(module, str(folder), signatures=concrete)
    return folder


def run_tensorflow(folder, samples, signature="serving_default"):
    """Calls one loaded model on each {input: array} in turn, so that state carries on."""
    loaded = tf.saved_model.load(str(folder))
    results = []
    for sample in samples:
        outputs = loaded.signatures[signature](**{k: tf.constant(v) for k, v in sample.items()})
        results.append({name: np.asarray(value.numpy()) for name, value in outputs.items()})
    return results


def run_litert(file, samples, signature="serving_default", reference=False):
    """As run_tensorflow, in LiteRT: with XNNPACK, or else on its reference kernels."""
    resolver = litert.OpResolverType.BUILTIN_REF if reference else litert.OpResolverType.AUTO
    interpreter = litert.Interpreter(model_path=str(file), experimental_op_resolver_type=resolver)
    runner = interpreter.get_signature_runner(signature)
    return [runner(**sample) for sample in samples]


def shape_flags(sample):
    """Pins each input to the shape that it has in the sample."""
    shapes = {name: ",".join(map(str, x.shape)) for name, x in sample.items() if x.ndim > 0}
    return [word for name, shape in shapes.items() for word in ("--input-shape", f"{name}={shape}")]


def random_samples(count, seed=0, **shapes):
    """Samples of float32 in [-1, 1), for inputs of these shapes."""
    rng = np.random.default_rng(seed)
    return [
        {name: rng.uniform(-1, 1, shape).astype(np.float32) for name, shape in shapes.items()}
        for _ in range(count)
    ]


def _pairs(actual, expected):
    for got, wanted in zip(actual, expected, strict=True):
        assert set(got) == set(wanted)
        for name, value in wanted.items():
            assert np.shape(got[name]) == value.shape, name
            yield name, np.asarray(got[name]), value


def assert_close(actual, expected, tolerance=1e-4):
    """Floats agree within `tolerance` of each output's largest magnitude, and all else exactly."""
    for name, got, wanted in _pairs(actual, expected):
        if wanted.dtype.kind in "fc":
            scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1e-3)
            np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * scale, err_msg=name)
        else:
            assert got.tolist() == wanted.tolist(), name
            assert wanted.dtype.kind in "OS" or got.dtype == wanted.dtype, name


def lowest_sqnr(actual, expected):
    """The lowest signal-to-noise ratio among the float outputs, in dB."""
    energies = {}
    for name, got, wanted in _pairs(actual, expected):
        if wanted.dtype.kind == "f":
            signal = wanted.astype(np.float64)
            energy = np.array([np.sum(signal**2), np.sum((signal - got) ** 2)])
            energies[name] = energies.get(name, 0) + energy
    ratios = [signal / max(noise, 1e-300) for signal, noise in energies.values()]
    return float(10 * np.log10(np.min(ratios)))
