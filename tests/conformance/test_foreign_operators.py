"""Detectors, sparse weights, StableHLO and integer operators, as other tools write them."""

import numpy as np
import pytest
import tf_keras
from flatbuffers import flexbuffers
from foreign_files import (
    BUILTIN,
    assert_runs_and_is_copied,
    from_tensorflow,
    in_flatlite,
    in_litert,
    inputs_for,
    operators_of,
)
from handmade import HandmadeFile, read_model, table
from harness import assert_close
from tflite_micro import runtime as micro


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
