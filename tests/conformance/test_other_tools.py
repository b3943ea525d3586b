"""Google's ai-edge-quantizer, which looks tensors up by name, takes our float files."""

import importlib
import os
from pathlib import Path

import numpy as np
import pytest
from handmade import read_model
from harness import TESTDATA, lowest_sqnr, run_litert


@pytest.fixture
def ai_edge_quantizer(monkeypatch):
    """From the environment of quantizer_requirements.txt."""
    assert "FLATLITE_QUANTIZER" in os.environ, "Run `make conformance`, which installs it"
    (packages,) = Path(os.environ["FLATLITE_QUANTIZER"]).glob("lib/python*/site-packages")
    monkeypatch.syspath_prepend(packages)
    return [
        importlib.import_module(f"ai_edge_quantizer.{name}") for name in ("quantizer", "recipe")
    ]


@pytest.mark.parametrize("recipe_name", ["dynamic_wi8_afp32", "static_wi8_ai8"])
def test_it_quantizes_a_float_file_and_the_result_runs(flatlite, ai_edge_quantizer, recipe_name):
    quantizer, recipe = ai_edge_quantizer
    images = np.load(TESTDATA / "fashion_cnn/calibration.npy")[:32].astype(np.float32)
    samples = [{"image": image.reshape(1, 28, 28, 1)} for image in images]
    plain = flatlite.convert(TESTDATA / "fashion_cnn/model")
    tool = quantizer.Quantizer(str(plain), getattr(recipe, recipe_name)())
    for port in ("INPUT", "OUTPUT"):
        tool.update_quantization_recipe(".*", port, algorithm_key="no_quantize")
    ranges = tool.calibrate({"serving_default": samples}) if tool.need_calibration else None
    quantized = flatlite.path(".tflite")
    quantized.write_bytes(tool.quantize(ranges).quantized_model)
    assert quantized.stat().st_size < 0.4 * plain.stat().st_size
    expected = run_litert(plain, samples)
    assert lowest_sqnr(run_litert(quantized, samples), expected) > 20
    assert lowest_sqnr(flatlite.run(quantized, samples), expected) > 20


@pytest.mark.parametrize("model", ["two_signatures", "keras3_lstm", "running_mean"])
def test_every_tensor_has_a_name_of_its_own_unless_stripped(flatlite, model):
    def names(*flags):
        file = read_model(flatlite.convert(TESTDATA / model / "model", *flags))
        return [tensor.name for graph in file.subgraphs for tensor in graph.tensors]

    given = names()
    assert all(given)
    assert len(set(given)) == len(given)
    assert not any(names("--strip"))
