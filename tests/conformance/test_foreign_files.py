"""Files that other tools wrote are inspected, run as LiteRT runs them, and written again."""

import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from ai_edge_litert import interpreter as litert
from flatbuffers import flexbuffers
from handmade import HandmadeFile, read_model, table
from harness import assert_close, random_samples
from tflite_micro import runtime as micro

NONE, RELU, RELU6, TANH = 0, 1, 3, 4
REFERENCE = litert.OpResolverType.BUILTIN_REF
BUILTIN = litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES


def open_file(file, kernels=REFERENCE):
    return litert.Interpreter(model_path=str(file), experimental_op_resolver_type=kernels)


def interface(file):
    model = open_file(file, BUILTIN)
    keys = ("name", "shape", "shape_signature", "dtype", "quantization")
    sides = (model.get_input_details(), model.get_output_details())
    return [[[str(port[key]) for key in keys] for port in side] for side in sides]


def inputs_for(file, count=6):
    rng = np.random.default_rng(1)

    def draw(dtype, shape):
        if np.dtype(dtype).kind == "f":
            return rng.uniform(-1, 1, shape).astype(dtype)
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape, dtype)

    ports = open_file(file, BUILTIN).get_input_details()
    return [[draw(port["dtype"], port["shape"]) for port in ports] for _ in range(count)]


def in_litert(file, calls, kernels=REFERENCE):
    """Both runners take and give each call's tensors by position, and keep state."""
    model = open_file(file, kernels)
    model.allocate_tensors()
    results = []
    for call in calls:
        for port, value in zip(model.get_input_details(), call, strict=True):
            model.set_tensor(port["index"], value)
        model.invoke()
        outputs = [model.get_tensor(port["index"]) for port in model.get_output_details()]
        results.append(dict(enumerate(outputs)))
    return results


def in_flatlite(flatlite, file, calls):
    signature = flatlite.call("inspect", file)["result"]["file"]["signatures"][0]
    inputs, outputs = ([port["name"] for port in signature[side]] for side in ("inputs", "outputs"))
    results = flatlite.run(file, [dict(zip(inputs, call, strict=True)) for call in calls])
    return [{i: result[name] for i, name in enumerate(outputs)} for result in results]


def assert_runs_and_is_copied(flatlite, file, tolerance=1e-5, kernels=REFERENCE):
    """Integers agree to the bit."""
    calls = inputs_for(file)
    expected = in_litert(file, calls, kernels)
    assert len(np.unique([result[0] for result in expected])) > 8
    assert_close(in_flatlite(flatlite, file, calls), expected, tolerance)
    copy = flatlite.convert(file)
    assert interface(copy) == interface(file)
    assert copy.stat().st_size <= file.stat().st_size + 512
    assert_close(in_litert(copy, calls, kernels), expected, tolerance=0)
    return copy


def assert_fits_micro(flatlite, file):
    """In the arena that is reported, TFLite Micro gives what it gives for the original."""
    fitted = flatlite.path(".tflite")
    report = flatlite.call("convert", file, "-o", fitted, "--target", "micro")["result"]
    arena = report["micro_arena_bytes"]
    assert [port[0] for side in interface(fitted) for port in side] == [
        port[0] for side in interface(file) for port in side
    ]
    ours = micro.Interpreter.from_file(str(fitted), arena_size=arena)
    theirs = micro.Interpreter.from_file(str(file), arena_size=1 << 22)
    for call in inputs_for(file):
        for model in (ours, theirs):
            for index, value in enumerate(call):
                model.set_input(value, index)
            model.invoke()
        np.testing.assert_array_equal(ours.get_output(0), theirs.get_output(0))
    with pytest.raises(RuntimeError, match="allocate"):
        micro.Interpreter.from_file(str(fitted), arena_size=max(int(arena * 0.8) - 1024, 512))


def operators_of(flatlite, file):
    return {
        entry["name"] for entry in flatlite.call("inspect", file)["result"]["file"]["operators"]
    }


def refusal_of(flatlite, *arguments):
    return flatlite.call(*arguments, exit_code=3)["error"]["message"]


def from_tensorflow(flatlite, shape, apply, mode, batch=1, prune=False):
    tf_keras.utils.set_random_seed(0)
    x = tf_keras.Input(shape, batch_size=batch, name="x")
    model = tf_keras.Model(x, apply(x))
    if prune:
        for layer in model.layers[1:]:
            kernel, bias = layer.get_weights()
            kernel[np.random.default_rng(0).random(kernel.shape) < 0.9] = 0
            layer.set_weights([kernel, bias])
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT] * (mode != "float")
    converter.optimizations += [tf.lite.Optimize.EXPERIMENTAL_SPARSITY] * prune
    if mode == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if mode == "int8":
        converter.representative_dataset = lambda: random_samples(16, x=(batch or 1, *shape))
        converter.inference_input_type = converter.inference_output_type = tf.int8
    file = flatlite.path(".tflite")
    file.write_bytes(converter.convert())
    return file


def recurrent(x):
    # LiteRT's int8 kernel needs a cell that reaches 1/2.
    large = tf_keras.initializers.RandomNormal(stddev=0.3)
    x = tf_keras.layers.LSTM(40, return_sequences=True, kernel_initializer=large)(x)
    return tf_keras.layers.LSTM(36, return_sequences=True, kernel_initializer=large)(x)


@pytest.mark.parametrize("mode", ["float", "float16", "dynamic", "int8"])
def test_tensorflows_fused_lstm(flatlite, mode):
    file = from_tensorflow(flatlite, (5, 32), recurrent, mode, batch=2)
    assert "UNIDIRECTIONAL_SEQUENCE_LSTM" in operators_of(flatlite, file)
    # With weights in bytes, a last bit may round an input to the next of 255 levels.
    copy = assert_runs_and_is_copied(flatlite, file, 1e-2 if mode == "dynamic" else 1e-5)
    calls, xnnpack = inputs_for(file), litert.OpResolverType.AUTO
    assert_close(in_litert(copy, calls, xnnpack), in_litert(file, calls, xnnpack), tolerance=0)
    if mode in ("float", "int8"):
        assert_fits_micro(flatlite, file)
    if mode == "dynamic":
        flags = ("-o", flatlite.path(".tflite"), "--target", "micro")
        assert "quantized weights" in refusal_of(flatlite, "convert", file, *flags)


def both_ways(x):
    return tf_keras.layers.Bidirectional(tf_keras.layers.LSTM(12))(x)


def from_a_computed_state(x):
    start = [tf_keras.layers.Dense(12)(x[:, step]) for step in range(2)]
    return tf_keras.layers.LSTM(12)(x, initial_state=start)


@pytest.mark.parametrize("apply", [both_ways, from_a_computed_state])
def test_tensorflows_lstm_among_other_operators(flatlite, apply):
    file = from_tensorflow(flatlite, (5, 8), apply, "float")
    assert "UNIDIRECTIONAL_SEQUENCE_LSTM" in operators_of(flatlite, file)
    assert_runs_and_is_copied(flatlite, file)


def lstm_file(path, kind, extras, cell_bits=4):
    """`kind` is "float", "hybrid" or "int8"."""
    rng = np.random.default_rng(0)
    file = HandmadeFile()
    inputs, cells = 12, 16
    outputs = 8 if "projection" in extras else cells
    is_int8 = kind == "int8"

    def real(*shape):
        return file.constant(rng.normal(0, 0.4, shape).astype(np.float32))

    def weights(*shape):
        if kind == "float":
            return real(*shape)
        if is_int8 and len(shape) == 1:
            return file.constant(rng.integers(-9000, 9000, shape, np.int16), 3e-5)
        return file.constant(rng.integers(-127, 128, shape, np.int8), rng.uniform(0.004, 0.008))

    def bias():
        return file.constant(rng.integers(-9000, 9000, cells, np.int32)) if is_int8 else real(cells)

    def for_gates(make, count=4, wanted=True):
        first = 1 if "coupled" in extras else 0
        return [make() if wanted and gate >= first else -1 for gate in range(count)]

    rows = (3,) if "one_step" in extras else (5, 3) if "time_major" in extras else (3, 5)
    dtype, levels = ("int8", (1 / 120, 3)) if is_int8 else ("float32", ())
    operands = [file.input(dtype, (*rows, inputs), *((0.02, -7) if is_int8 else ()))]
    operands += for_gates(lambda: weights(cells, inputs))
    operands += for_gates(lambda: weights(cells, outputs))
    operands += for_gates(lambda: weights(cells), 3, "peephole" in extras)
    operands += for_gates(bias)
    operands += [weights(outputs, cells), real(outputs)] if "projection" in extras else [-1, -1]
    operands.append(file.state(dtype, (3, outputs), *levels))
    cell = ("int16", (3, cells), 2.0 ** (cell_bits - 15)) if is_int8 else (dtype, (3, cells))
    operands.append(file.state(*cell))
    if "given_cell" in extras:
        file.graph.inputs.append(operands[-1])
    if "filled" in extras:
        start = [file.constant(np.int32([3, outputs])), file.constant(np.array(0.25, np.float32))]
        file.operator("FILL", start, [operands[-2]])
    operands += for_gates(lambda: real(cells), wanted="normalization" in extras)
    options = {
        "fusedActivationFunction": RELU6 if "relu6" in extras else TANH,
        "cellClip": 0.8 if "clips" in extras else 0,
        "projClip": 0.5 if "clips" in extras else 0,
        "asymmetricQuantizeInputs": "asymmetric" in extras,
    }
    if "one_step" in extras:
        name, options = "LSTM", table("LSTMOptions", **options)
    else:
        name = "UNIDIRECTIONAL_SEQUENCE_LSTM"
        options["timeMajor"] = "time_major" in extras
        options = table("UnidirectionalSequenceLSTMOptions", **options)
    gates = [file.tensor(dtype, (0,), *levels) for _ in range(5 * is_int8)]
    result = file.output(dtype, (*rows, outputs), *levels)
    file.operator(name, operands, [result], options, intermediates=gates)
    return file.write(path)


@pytest.mark.parametrize(
    ("kind", "extras"),
    [
        *((kind, "time_major peephole clips") for kind in ("float", "hybrid", "int8")),
        *((kind, "coupled peephole") for kind in ("float", "hybrid", "int8")),
        *((kind, "one_step") for kind in ("float", "hybrid", "int8")),
        *((kind, "projection normalization clips") for kind in ("float", "hybrid")),
        ("float", "relu6"),
        ("float", "filled"),
        ("float", "filled given_cell"),
        ("int8", "given_cell"),
        ("hybrid", "asymmetric projection"),
    ],
)
def test_other_forms_of_lstm(flatlite, kind, extras):
    file = lstm_file(flatlite.path(".tflite"), kind, extras.split())
    assert_runs_and_is_copied(flatlite, file, 1e-2 if kind == "hybrid" else 1e-5)


@pytest.mark.parametrize("cell_bits", range(7))
def test_an_integer_lstm_at_each_scale_of_its_cell(flatlite, cell_bits):
    assert_runs_and_is_copied(flatlite, lstm_file(flatlite.path(".tflite"), "int8", [], cell_bits))


def test_an_lstm_that_cannot_be_matched_is_refused_by_name(flatlite):
    file = lstm_file(flatlite.path(".tflite"), "int8", ["projection"])
    assert "an integer LSTM has a projection" in refusal_of(flatlite, "bench", file)


@pytest.mark.parametrize("kind", ["float", "hybrid", "asymmetric", "int8"])
def test_svdf(flatlite, kind):
    rng = np.random.default_rng(0)
    file = HandmadeFile()
    if kind == "int8":
        operands = [
            file.input("int8", (2, 20), 0.05, -9),
            file.constant(rng.integers(-127, 128, (12, 20), np.int8), 0.01),
            file.constant(rng.integers(-300, 300, (12, 4), np.int16), 0.002),
            file.constant(rng.integers(-9000, 9000, 6, np.int32), 6e-6),
            file.state("int16", (2, 48), 0.003),
        ]
        result = file.output("int8", (2, 6), 0.2, -128)
    else:
        weights = [rng.integers(-127, 128, shape, np.int8) for shape in ((12, 20), (12, 4))]
        operands = [
            file.input("float32", (2, 20)),
            *(
                file.constant(w / np.float32(99)) if kind == "float" else file.constant(w, 0.01)
                for w in weights
            ),
            -1 if kind == "hybrid" else file.constant(rng.normal(size=6).astype(np.float32)),
            file.state("float32", (2, 48)),
        ]
        result = file.output("float32", (2, 6))
    options = table("SVDFOptions", rank=2, asymmetricQuantizeInputs=kind == "asymmetric")
    options.fusedActivationFunction = NONE if kind == "hybrid" else RELU
    file.operator("SVDF", operands, [result], options)
    path = file.write(flatlite.path(".tflite"))
    assert_runs_and_is_copied(flatlite, path)
    if kind in ("float", "int8"):
        assert_fits_micro(flatlite, path)


def detector_file(path, dtype, classes=5, **options):
    rng = np.random.default_rng(0)
    file = HandmadeFile()
    anchors = np.hstack([rng.integers(80, 170, (60, 2)), rng.integers(60, 120, (60, 2))])
    if dtype == "uint8":
        operands = [
            file.input(dtype, (1, 60, 4), 0.02, 128),
            file.input(dtype, (1, 60, 5), 1 / 256),
            file.constant(anchors.astype(dtype), 1 / 255),
        ]
    else:
        operands = [file.input(dtype, (1, 60, 6)), file.input(dtype, (1, 60, 5))]
        operands.append(file.constant((anchors / 255).astype(dtype)))
    options = {
        "num_classes": classes,
        "max_detections": 4,  # LiteRT leaves the rows that it does not use as they were.
        "max_classes_per_detection": 1,
        "nms_score_threshold": 0.1,
        "nms_iou_threshold": 0.4,
        **{"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0},
    } | options
    results = [file.output("float32", ()) for _ in range(4)]
    stored = list(flexbuffers.Dumps(options))
    file.operator("TFLite_Detection_PostProcess", operands, results, customOptions=stored)
    return file.write(path)


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        *((dtype, {"classes": 4}) for dtype in ("float32", "uint8")),
        *((dtype, {"use_regular_nms": True}) for dtype in ("float32", "uint8")),
        ("float32", {"max_classes_per_detection": 3}),
        ("float32", {"use_regular_nms": True, "detections_per_class": 1}),
    ],
)
def test_detection_postprocess(flatlite, dtype, options):
    file = detector_file(flatlite.path(".tflite"), dtype, **options)
    assert_runs_and_is_copied(flatlite, file, kernels=BUILTIN)


def test_a_detector_is_fitted_to_micro_and_registered_in_c(flatlite, tmp_path):
    file = detector_file(flatlite.path(".tflite"), "float32")
    fitted = flatlite.path(".tflite")
    flags = ("--target", "micro", "--emit-c", tmp_path / "model")
    arena = flatlite.call("convert", file, "-o", fitted, *flags)["result"]["micro_arena_bytes"]
    assert ".AddDetectionPostprocess();" in (tmp_path / "model.h").read_text()
    model = micro.Interpreter.from_file(str(fitted), arena_size=arena)
    calls = inputs_for(file, 1)
    for index, value in enumerate(calls[0]):
        model.set_input(value, index)
    model.invoke()
    results = {index: model.get_output(index) for index in range(4)}
    assert_close([results], in_litert(file, calls, BUILTIN))


def count_sparse(file):
    return sum(tensor.sparsity is not None for tensor in read_model(file).subgraphs[0].tensors)


@pytest.mark.parametrize("mode", ["float", "float16"])
def test_tensorflows_sparse_weights(flatlite, mode):
    def apply(x):
        return tf_keras.layers.Dense(48)(tf_keras.layers.Conv2D(64, 1)(x))

    file = from_tensorflow(flatlite, (1, 1, 64), apply, mode, prune=True)
    copy = assert_runs_and_is_copied(flatlite, file, kernels=BUILTIN)
    assert count_sparse(copy) == count_sparse(file) == 2
    calls = inputs_for(file)
    dense = flatlite.convert(file, "--target", "micro")
    assert count_sparse(dense) == 0
    assert_close(in_litert(dense, calls), in_litert(file, calls, BUILTIN))


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_sparse_blocks_in_either_order(flatlite, dtype, order):
    rng = np.random.default_rng(0)
    blocks = rng.integers(1, 100, (3, 4, 2, 5)).astype(dtype).transpose(*order, 2, 3)
    kept = rng.random(blocks.shape[:2]) < 0.5
    compressed = table("DimensionMetadata", format=1, arraySegmentsType=1, arrayIndicesType=2)
    compressed.arraySegments = table("Int32Vector", values=[0, *np.cumsum(kept.sum(1)).tolist()])
    compressed.arrayIndices = table("Uint16Vector", values=np.nonzero(kept)[1].tolist())
    first, *last = (table("DimensionMetadata", denseSize=size) for size in (len(kept), 2, 5))
    sparsity = table("SparsityParameters", traversalOrder=[*order, 2, 3], blockMap=[0, 1])
    sparsity.dimMetadata = [first, compressed, *last]
    file = HandmadeFile()
    levels = (0.5,) if dtype == "int8" else ()
    stored = file.constant(blocks[kept], *levels, shape=(6, 20), sparsity=sparsity)
    dense = file.tensor(dtype, (6, 20), *levels)
    file.operator("DENSIFY", [stored], [dense])
    x = file.input(dtype, (6, 20), *levels)
    file.operator("MAXIMUM", [dense, x], [file.output(dtype, (6, 20), *levels)])
    path = file.write(flatlite.path(".tflite"))
    expected = (blocks * kept[..., None, None]).transpose(*order, 2, 3).swapaxes(1, 2)
    zeros = [[np.zeros((6, 20), dtype)]]
    for candidate in (path, flatlite.convert(path)):
        assert in_flatlite(flatlite, candidate, zeros)[0][0].tolist() == (
            expected.reshape(6, 20).tolist()
        )
    if order == (0, 1):  # LiteRT takes the blocks' counts in this order only.
        assert_runs_and_is_copied(flatlite, path, kernels=BUILTIN)


def test_composites_are_kept_and_inlined_only_for_a_change(flatlite):
    def composite(subgraph):
        attributes = list(flexbuffers.Dumps({"depth": subgraph}))
        options = table("StableHLOCompositeOptions", name=f"mine.level{subgraph}", version=2)
        options.decompositionSubgraphIndex, options.compositeAttributes = subgraph, attributes
        return options

    file = HandmadeFile()
    real = ("float32", (2, 8))
    x, middle = file.input(*real), file.tensor(*real)
    file.operator("STABLEHLO_COMPOSITE", [x], [middle, file.output(*real)], composite(1))
    file.operator("STABLEHLO_COMPOSITE", [middle], [file.output(*real)], composite(2))
    file.start_subgraph()
    x, first = file.input(*real), file.output(*real)
    file.operator("STABLEHLO_COMPOSITE", [x], [first], composite(2))
    file.operator("MUL", [x, first], [file.output(*real)], table("MulOptions"))
    file.start_subgraph()
    file.operator("SIN", [file.input(*real)], [file.output(*real)])
    path = file.write(flatlite.path(".tflite"))
    copy = assert_runs_and_is_copied(flatlite, path, kernels=BUILTIN)

    def labels(model):
        options = [op.builtinOptions2 for graph in model.subgraphs for op in graph.operators]
        return [str(vars(each)) for each in options if each]

    assert labels(read_model(copy)) == labels(read_model(path))
    inlined = flatlite.convert(path, "--target", "micro")
    assert operators_of(flatlite, inlined) == {"SIN", "MUL"}
    calls = inputs_for(path)
    assert_close(in_litert(inlined, calls), in_litert(path, calls, BUILTIN))


@pytest.mark.parametrize("body", ["ADD", "MUL", "MAXIMUM", "MINIMUM"])
@pytest.mark.parametrize(
    ("dilations", "padding", "shape"),
    [([1, 1], [0, 0, 0, 0], (2, 3)), ([2, 1], [1, 2, -1, 2], (5, 4))],
)
def test_windows_of_stablehlo(flatlite, body, dilations, padding, shape):
    options = table("StablehloReduceWindowOptions", windowDimensions=[2, 3], windowStrides=[2, 1])
    options.baseDilations, options.windowDilations, options.padding = dilations, [1, 2], padding
    options.bodySubgraphIndex = 1
    file = HandmadeFile()
    operands = [file.input("float32", (4, 7)), file.constant(np.array(0.25, "float32"))]
    file.operator("STABLEHLO_REDUCE_WINDOW", operands, [file.output("float32", shape)], options)
    file.start_subgraph()
    file.operator(
        body,
        [file.input("float32", ()) for _ in range(2)],
        [file.output("float32", ())],
        table(body.title() + "Options") if len(body) == 3 else None,
    )
    path = file.write(flatlite.path(".tflite"))
    calls = inputs_for(path)
    assert_close(in_flatlite(flatlite, path, calls), in_litert(path, calls, BUILTIN))


def test_results_wider_than_their_operands(flatlite):
    file = HandmadeFile()
    shares = file.tensor("int16", (4, 9), 1 / 65536, -32768)
    x = file.input("int8", (4, 9), 0.03, 2)
    file.operator("SOFTMAX", [x], [shares], table("SoftmaxOptions", beta=1), version=2)
    wide = file.output("int32", (4, 9), 1 / 32768)
    file.operator("QUANTIZE", [shares], [wide])
    file.operator("QUANTIZE", [wide], [file.output("int8", (4, 9), 0.003, -128)])
    assert_runs_and_is_copied(flatlite, file.write(flatlite.path(".tflite")))


def test_uint8_operands_are_rescaled_as_they_are_joined(flatlite):
    file = HandmadeFile()
    parts = [file.input("uint8", (3, 7, 2), *levels) for levels in ((0.08, 191), (0.031, 138))]
    parts.append(file.input("uint8", (3, 4, 2), 0.2, 9))
    result = file.output("uint8", (3, 18, 2), 0.08, 191)
    file.operator("CONCATENATION", parts, [result], table("ConcatenationOptions", axis=1))
    assert_runs_and_is_copied(flatlite, file.write(flatlite.path(".tflite")))


def convolutions(x):
    for _ in range(4):
        x = tf_keras.layers.Conv2D(8, 3, padding="same", activation="relu")(x)
    return tf_keras.layers.Dense(10)(tf_keras.layers.Flatten()(x))


def test_a_deep_int8_file_gives_the_levels_of_litert_without_xnnpack(flatlite):
    """XNNPACK scales in float. Where that rounds otherwise, later layers widen the difference."""

    def apply(x):
        spectrum = tf_keras.layers.Lambda(lambda x: tf.abs(tf.signal.rfft(x))[..., None])
        return convolutions(spectrum(x))

    file = from_tensorflow(flatlite, (6, 16), apply, "int8")
    calls = inputs_for(file)
    assert_close(in_flatlite(flatlite, file, calls), in_litert(file, calls, BUILTIN))


def test_a_quantized_file_is_copied_and_fitted_but_not_quantized_again(flatlite, tmp_path):
    file = from_tensorflow(flatlite, (8, 8, 2), convolutions, "int8", batch=None)
    calls = inputs_for(file)
    expected = in_litert(file, calls)
    copy = flatlite.convert(file, "--emit-c", tmp_path / "model", "--verify")
    assert ".AddConv2D();" in (tmp_path / "model.h").read_text()
    assert interface(copy) == interface(file)
    assert_close(in_litert(copy, calls), expected)
    for flags in (("--target", "gpu"), ("--target", "ethos-u"), ("--batch-size", 1)):
        assert_close(in_litert(flatlite.convert(file, *flags), calls), expected)
    assert_fits_micro(flatlite, file)
    flags = ("-o", flatlite.path(".tflite"), "--quantize", "dynamic")
    assert "is quantized already" in refusal_of(flatlite, "convert", file, *flags)


def test_a_quantized_node_that_a_target_gets_wrong_is_refused(flatlite):
    file = HandmadeFile()
    parts = [file.input("int8", (1, 2), 0.5) for _ in range(11)]
    result = file.output("int8", (1, 22), 0.5)
    file.operator("CONCATENATION", parts, [result], table("ConcatenationOptions", axis=1))
    path = file.write(flatlite.path(".tflite"))
    flags = ("-o", flatlite.path(".tflite"), "--target", "micro")
    assert "at most ten operands" in refusal_of(flatlite, "convert", path, *flags)


def test_ports_without_names_or_a_signature_stay_so(flatlite):
    file = HandmadeFile()
    middle = file.tensor("float32", (9,))
    file.operator("SIN", [file.input("float32", (9,))], [middle])
    file.operator("COS", [middle], [file.output("float32", (9,))])
    for tensor in file.graph.tensors:
        tensor.name = None
    assert_runs_and_is_copied(flatlite, file.write(flatlite.path(".tflite")))


def test_the_first_subgraph_stays_the_first(flatlite):
    class Two(tf.Module):
        @tf.function(input_signature=[tf.TensorSpec((2,))])
        def other(self, x):
            return {"y": tf.sin(x)}

        @tf.function(input_signature=[tf.TensorSpec((3,))])
        def default(self, x):
            return {"y": tf.cos(x)}

    two, folder = Two(), str(flatlite.path(""))
    tf.saved_model.save(two, folder, {"other": two.other, "serving_default": two.default})
    converter = tf.lite.TFLiteConverter.from_saved_model(folder, ["other", "serving_default"])
    file = flatlite.path(".tflite")
    file.write_bytes(converter.convert())
    assert interface(file)[0][0][1] == "[2]"
    assert interface(flatlite.convert(file)) == interface(file)


def test_tensor_lists_of_tensorflows_own_operators_are_inspected(flatlite):
    x = tf_keras.Input((None, 3))
    converter = tf.lite.TFLiteConverter.from_keras_model(
        tf_keras.Model(x, tf_keras.layers.GRU(4)(x))
    )
    converter.target_spec.supported_ops = [
        tf.lite.OpsSet.TFLITE_BUILTINS,
        tf.lite.OpsSet.SELECT_TF_OPS,
    ]
    converter._experimental_lower_tensor_list_ops = False
    file = flatlite.path(".tflite")
    file.write_bytes(converter.convert())
    assert {"CUSTOM:FlexTensorListStack", "WHILE", "LOGISTIC"} <= operators_of(flatlite, file)
    assert "VARIANT" in refusal_of(flatlite, "convert", file, "-o", flatlite.path(".tflite"))


@pytest.mark.parametrize("dtype", ["complex128", "int4", "int2", "variant"])
def test_other_element_types_are_inspected_and_never_miswritten(flatlite, dtype):
    file = HandmadeFile()
    middle = file.tensor(dtype, (4,))
    file.operator("CAST", [file.input("float32", (4,))], [middle])
    file.operator("CAST", [middle], [file.output("float32", (4,))])
    path = file.write(flatlite.path(".tflite"))
    assert operators_of(flatlite, path) == {"CAST"}
    assert "cannot run: CAST" in refusal_of(flatlite, "bench", path)
    assert "again exactly" in refusal_of(flatlite, "convert", path, "-o", flatlite.path(".tflite"))
