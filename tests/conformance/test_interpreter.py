"""flatlite.Interpreter beside LiteRT's, through the same calls on the same files."""

import multiprocessing
import os
import signal

import flatlite
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert import interpreter as litert
from harness import TESTDATA, assert_close, export_function, random_samples

pytestmark = pytest.mark.usefixtures("package_calls_program")

IMAGES = np.load(TESTDATA / "fashion_cnn/calibration.npy").reshape(-1, 28, 28, 1).astype(np.float32)
REFERENCE = dict(experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF)


def file_of(name, library=flatlite, **settings):
    converter = library.TFLiteConverter.from_saved_model(str(TESTDATA / name / "model"))
    vars(converter).update(settings)
    return converter.convert()


def both(content, **options):
    return [each.Interpreter(model_content=content, **options) for each in (flatlite, litert)]


def assert_same_details(ours, theirs):
    for mine, wanted in zip(ours, theirs, strict=True):
        wanted["quantization_parameters"].pop("block_size", None)
        np.testing.assert_equal(mine, wanted)


def classify(interpreter, images):
    (fed,) = interpreter.get_input_details()
    interpreter.resize_tensor_input(fed["index"], images.shape)
    interpreter.allocate_tensors()
    (read,) = interpreter.get_output_details()
    interpreter.set_tensor(fed["index"], images)
    interpreter.invoke()
    return {"scores": interpreter.get_tensor(read["index"])}


@pytest.mark.parametrize("library", [flatlite, tf.lite])
@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_details_and_results(library, dtype):
    int8 = dict(
        optimizations=[tf.lite.Optimize.DEFAULT],
        representative_dataset=lambda: [[IMAGES[:20]]],
        inference_input_type=tf.int8,
    )
    content = file_of("fashion_cnn", library, **(int8 if dtype == np.int8 else {}))
    ours, theirs = both(content, **REFERENCE)
    assert_same_details(ours.get_tensor_details(), theirs.get_tensor_details())
    for count in (1, 3, 2):
        images = IMAGES[:count] if dtype == np.float32 else (IMAGES[:count] - 128).astype(dtype)
        results = [[classify(each, images)] for each in (ours, theirs)]
        assert_close(*results, tolerance=1e-4 if dtype == np.float32 else 1 / 100)
        assert_same_details(ours.get_input_details(), theirs.get_input_details())
        assert_same_details(ours.get_output_details(), theirs.get_output_details())
    weights = max(theirs.get_tensor_details(), key=lambda each: each["shape"].prod())["index"]
    np.testing.assert_array_equal(ours.get_tensor(weights), theirs.get_tensor(weights), strict=True)


def test_outputs_have_their_new_shape_before_the_run():
    for interpreter in both(file_of("nested_calls")):
        interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], [7, 6])
        interpreter.allocate_tensors()
        assert interpreter.get_output_details()[0]["shape"][0] == 7


@pytest.mark.parametrize("name", ["two_signatures", "running_mean", "vocabulary", "branch_in_loop"])
def test_signature_runners_keep_state_and_take_strings(name):
    ours, theirs = both(file_of(name))
    assert ours.get_signature_list() == theirs.get_signature_list()
    for key, ports in theirs.get_signature_list().items():
        recorded = np.load(TESTDATA / name / f"{key}.npz")
        rows = zip(*(recorded[port] for port in ports["inputs"]))
        samples = [dict(zip(ports["inputs"], map(np.asarray, row))) for row in rows]
        runners = [each.get_signature_runner(key) for each in (ours, theirs)]
        assert_close(*([runner(**sample) for sample in samples] for runner in runners))
        assert_same_details(*(runner.get_output_details().values() for runner in runners))


def test_file_without_signatures_from_a_path(tmp_path):
    def function(z, a):
        return z - a, tf.where(z > 0), tf.cast(z, tf.int32)

    concrete = tf.function(function).get_concrete_function(*2 * [tf.TensorSpec([5])])
    file = tmp_path / "m.tflite"
    file.write_bytes(tf.lite.TFLiteConverter.from_concrete_functions([concrete]).convert())
    results = []
    for interpreter in (flatlite.Interpreter(file, num_threads=2), litert.Interpreter(str(file))):
        interpreter.allocate_tensors()
        arrays = random_samples(1, z=5, a=5)[0].values()
        for port, array in zip(interpreter.get_input_details(), arrays):
            interpreter.tensor(port["index"])()[:] = 9 * array
        interpreter.invoke()
        ports = interpreter.get_output_details()
        results.append([{port["name"]: interpreter.get_tensor(port["index"]) for port in ports}])
        assert interpreter.get_signature_list() == {}
    assert_close(*results)


@pytest.fixture
def counter(tmp_path):
    total = tf.Variable([0.0])
    folder = export_function(
        tmp_path / "model", lambda x: {"sum": total.assign_add(x)}, x=tf.TensorSpec([1])
    )
    return flatlite.Interpreter(
        model_content=flatlite.TFLiteConverter.from_saved_model(folder).convert()
    )


def add(interpreter, number):
    return interpreter.get_signature_runner()(x=np.float32([number]))["sum"].item()


def test_state_lasts_until_it_is_reset(counter):
    assert [add(counter, 2), add(counter, 3)] == [2, 5]
    counter.reset_all_variables()
    assert add(counter, 7) == 7


@pytest.mark.filterwarnings("ignore:os.fork")
def test_a_fork_does_not_share_the_process(counter):
    assert add(counter, 2) == 2
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(int(add(counter, 9)))
    )
    child.start()
    child.join()
    assert (child.exitcode, add(counter, 3)) == (9, 5)


def test_a_process_that_dies_is_an_error(counter):
    os.kill(counter._process._process.pid, signal.SIGKILL)
    with pytest.raises(flatlite.InternalError, match="killed"):
        add(counter, 1)
    with pytest.raises(flatlite.UsageError, match="new Interpreter"):
        add(counter, 1)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda it, fed: it.set_tensor(fed, IMAGES[:1].astype(np.float64)), "not float64"),
        (lambda it, fed: it.set_tensor(fed, IMAGES[:2]), "resize_tensor_input"),
        (lambda it, fed: it.resize_tensor_input(fed, [1, 9, 9, 1], strict=True), "cannot become"),
        (lambda it, fed: (it.resize_tensor_input(fed, [2, 28, 28, 1]), it.invoke()), "allocate"),
        (lambda it, fed: it.get_tensor(1000), "no tensor 1000"),
        (lambda it, fed: it.get_signature_runner("other"), "serving_default"),
        (lambda it, fed: it.get_signature_runner()(photo=IMAGES[:1]), "image"),
    ],
)
def test_both_refuse_a_mistake(mistake, words):
    ours, theirs = both(file_of("fashion_cnn"))
    fed = ours.get_input_details()[0]["index"]
    ours.allocate_tensors()
    theirs.allocate_tensors()
    with pytest.raises((ValueError, RuntimeError)):
        mistake(theirs, fed)
    with pytest.raises(flatlite.UsageError, match=words):
        mistake(ours, fed)
    assert_close([classify(ours, IMAGES[:2])], [classify(theirs, IMAGES[:2])])


def test_damaged_and_missing_files(tmp_path):
    with pytest.raises(flatlite.BadInputError):
        flatlite.Interpreter(model_content=file_of("fashion_cnn")[:500])
    with pytest.raises(flatlite.BadInputError, match="cannot read"):
        flatlite.Interpreter(tmp_path / "missing.tflite")
