"""The Python API, imported from the sources, on the installed program."""

import itertools
import pickle
import re

import flatlite
import numpy as np
import pytest
from flatlite import OpsSet, Optimize, TFLiteConverter
from tools import DEMO, TESTDATA, call

pytestmark = [pytest.mark.usefixtures("installed_program"), pytest.mark.filterwarnings("error")]

DENSE = TESTDATA / "nested_calls/model"
ROWS = np.random.default_rng(0).uniform(-1, 1, (12, 6)).astype(np.float32)


@pytest.fixture
def output(tmp_path):
    return tmp_path / "m.tflite"


def recording(name):
    return dict(np.load(TESTDATA / name / "serving_default.npz"))


def test_every_flag_is_a_keyword(program):
    for command, keywords in [("convert", flatlite.ConvertOptions), ("run", flatlite.RunOptions)]:
        text = call(program, command, "--help").partition("tflite_convert's flags")[0]
        flags = {flag.replace("-", "_") for flag in re.findall(r"^  --([\w-]+)", text, re.M)}
        samples = {"calibration", "validation", "input"}  # These are parameters of their own.
        assert flags - samples - {"json"} == set(keywords.__annotations__)


def test_keywords_mean_what_flags_do(program, output):
    model, samples = (
        TESTDATA / "keras3_export/model",
        TESTDATA / "keras3_export/serving_default.npz",
    )
    options = dict(input_shape={"image": (1, None, 12, 3)}, keep_float=["scores*"], strip=True)
    report = flatlite.convert(model, output, quantize="int8", calibration=samples, **options)
    assert set(report) == set(flatlite.ConversionReport.__annotations__)
    flags = ("--input-shape", "image=1,?,12,3", "--keep-float", "scores*", "--strip")
    other = output.with_name("other.tflite")
    call(
        program, "convert", model, "-o", other, "--quantize=int8", "--calibration", samples, *flags
    )
    assert output.read_bytes() == other.read_bytes()


def test_every_form_of_samples_gives_the_same_file(output):
    np.save(output.with_name("rows.npy"), ROWS)
    forms = [
        output.with_name("rows.npy"),
        ROWS,
        ROWS.astype(np.float64),
        {"x": ROWS},
        list(ROWS),
        ({"x": row} for row in ROWS),
        lambda: ([row[np.newaxis]] for row in ROWS),
    ]
    files = set()
    for form in forms:
        report = flatlite.convert(DENSE, output, quantize="int8", calibration=form, max_samples=12)
        assert report["calibration_samples"] == 12
        files.add(output.read_bytes())
    assert len(files) == 1


def test_endless_generator_is_spread(output):
    rows = (ROWS[i % 12] * (1 if i < 200 else 100) for i in itertools.count())
    with pytest.warns(flatlite.FlatliteWarning, match="had not ended"):
        report = flatlite.convert(DENSE, output, quantize="int8", calibration=rows, max_samples=12)
    assert report["input_ranges"][0]["max"] == pytest.approx(100 * ROWS.max(), rel=0.5)


def test_validation_is_measured_on(output):
    report = flatlite.convert(DENSE, output, quantize="dynamic", validation=ROWS[:7])
    assert report["accuracy"]["samples"] == 7


@pytest.mark.parametrize("name", ["tf1_session", "running_mean", "vocabulary"])
def test_run_gives_what_tensorflow_recorded(name, output):
    (signature, *_) = flatlite.convert(TESTDATA / name / "model", output)["file"]["signatures"]
    recorded = recording(name)
    inputs = {spec["name"]: recorded[spec["name"]] for spec in signature["inputs"]}
    by_position = [list(sample) for sample in zip(*inputs.values())]
    for model, samples in [(output, inputs), (output.read_bytes(), by_position)]:
        results = flatlite.run(model, samples)
        assert set(results) == {spec["name"] for spec in signature["outputs"]}
        for key, value in results.items():
            np.testing.assert_allclose(value.ravel(), recorded[key].ravel(), atol=1e-5)


def test_tools_take_a_path_or_bytes(output):
    flatlite.convert(DENSE, output)
    content = output.read_bytes()
    assert flatlite.inspect(content) == flatlite.inspect(output)
    flatlite.convert(DENSE, output, quantize="float16")
    same = flatlite.compare(DENSE, content, ROWS)
    rounded = flatlite.compare(content, output.read_bytes(), ([row] for row in ROWS))
    assert set(same) == set(flatlite.Accuracy.__annotations__)
    assert same["samples"] == rounded["samples"] == 12
    assert same["outputs"][0]["max_error"] < 1e-6 < rounded["outputs"][0]["max_error"]
    timed = flatlite.bench(content, itertools.repeat([ROWS[:5]]), runs=3)
    assert set(timed) == set(flatlite.Benchmark.__annotations__)
    assert (timed["runs"], timed["inputs"][0]["shape"]) == (3, [5, 6])


def test_errors_carry_their_fields(output):
    with pytest.raises(flatlite.UnsupportedError) as refusal:
        flatlite.convert(TESTDATA / "unsupported/model", output)
    # As when it comes back from a worker process.
    error = pickle.loads(pickle.dumps(refusal.value))
    assert [op.operation for op in error.operations] == ["StringLower", "StringLength"]
    assert (error.convertible_signatures, error.exit_code) == (["matches"], 3)

    with pytest.raises(flatlite.BudgetError) as missed:
        flatlite.convert(DENSE, output, max_size="0.1kB")
    assert [(each.budget, each.limit) for each in missed.value.budgets] == [("max_size", 100)]
    with pytest.raises(flatlite.BadInputError, match="--missing"):
        flatlite.convert("--missing", output)
    assert not output.exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (dict(quantise="int8"), "Did you mean 'quantize'"),
        (dict(quantize="int7"), "is not one of"),
        (dict(strip="no"), "True or False"),
        (dict(quantize="int8", calibration=iter([])), "no samples"),
        (dict(quantize="int8", calibration=[(ROWS[0], 1)]), "without labels"),
        (dict(quantize="int8", calibration=5), "not int"),
    ],
)
def test_wrong_usage(options, words, output):
    with pytest.raises(flatlite.UsageError, match=words):
        flatlite.convert(DENSE, output, **options)


def test_warnings_point_at_the_caller(output):
    with pytest.warns(flatlite.FlatliteWarning, match="no effect") as caught:
        flatlite.convert(DENSE, output, image_std=255)
    assert caught[0].filename == __file__


def converter_with(**attributes):
    converter = TFLiteConverter.from_saved_model(DEMO / "model")
    converter.optimizations = [Optimize.DEFAULT]
    for name, value in attributes.items():
        setattr(converter.target_spec if name.startswith("supported") else converter, name, value)
    return converter


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        (dict(allow_custom_ops=True), "allow_custom_ops = True"),
        (dict(optimisations=[]), "optimisations"),
        (dict(supported_ops=[OpsSet.TFLITE_BUILTINS, OpsSet.SELECT_TF_OPS]), "SELECT_TF_OPS"),
        (dict(optimizations=[Optimize.EXPERIMENTAL_SPARSITY]), "EXPERIMENTAL_SPARSITY"),
        (dict(optimizations=[], supported_types=[np.float16]), "without optimizations"),
        (dict(optimizations=[], representative_dataset=list), "representative_dataset"),
    ],
)
def test_setting_without_effect_is_a_warning(attributes, words):
    with pytest.warns(flatlite.FlatliteWarning, match=words):
        converter_with(**attributes).convert()


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        (dict(supported_ops=[OpsSet.TFLITE_BUILTINS_INT8]), "needs a representative_dataset"),
        (dict(supported_types=[np.float64]), "but not float64"),
        (dict(inference_input_type=np.int8), "needs --quantize int8"),
        (dict(optimizations=Optimize.DEFAULT), "is a list"),
    ],
)
def test_setting_that_cannot_be_honoured_is_an_error(attributes, words):
    with pytest.raises(ValueError, match=words):
        converter_with(**attributes).convert()
