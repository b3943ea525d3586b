"""Writes the sweeps of operations into testdata/, for `make test`."""

import tempfile
from pathlib import Path

import jax_cases
import operation_cases
from harness import TESTDATA
from tensorflow.core.protobuf import saved_model_pb2


def shorten(meta_graph):
    """Drops the inferred shapes and numbers the nodes, to keep the file small."""
    numbers = {node.name: f"n{index}" for index, node in enumerate(meta_graph.graph_def.node)}

    def renamed(edge):
        name, colon, output = edge.removeprefix("^").partition(":")
        return ("^" if edge.startswith("^") else "") + numbers[name] + colon + output

    for node in meta_graph.graph_def.node:
        node.name = numbers[node.name]
        node.input[:] = map(renamed, list(node.input))
        for attribute in ("_output_shapes", "_class"):
            node.attr.pop(attribute, None)
    for signature in meta_graph.signature_def.values():
        for port in (*signature.inputs.values(), *signature.outputs.values()):
            port.name = renamed(port.name)
    meta_graph.collection_def.clear()


for name, sweep in {"operations": operation_cases, "stablehlo": jax_cases}.items():
    with tempfile.TemporaryDirectory() as scratch:
        sweep.export(Path(scratch, "model"), seed=1)
        model = saved_model_pb2.SavedModel.FromString(
            Path(scratch, "model/saved_model.pb").read_bytes()
        )
    shorten(model.meta_graphs[0])
    (TESTDATA / name).mkdir(exist_ok=True)
    (TESTDATA / name / "saved_model.pb").write_bytes(model.SerializeToString(deterministic=True))
