#!/usr/bin/env python3
"""Shows how conversion grows with a model: a long chain of nodes, and a model of over 2 GB.

Run it with a Python that has tensorflow-cpu and ai-edge-litert. The large model needs twice its
size on disk, and about three times its size in memory while TensorFlow exports it.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from compare import ROOT, run

CHAINS = (10_000, 100_000)
WIDTH = 8192  # Each layer of the large model is a matrix of 256 MiB.


def write_chain(folder: Path, length: int) -> None:
    """As protocol buffers, because tracing so many operations takes TensorFlow minutes."""
    from tensorflow.core.framework.types_pb2 import DT_FLOAT
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    model = SavedModel()
    meta = model.meta_graphs.add()
    meta.meta_info_def.tags.append("serve")
    source = meta.graph_def.node.add(name="step_0", op="Placeholder")
    source.attr["dtype"].type = DT_FLOAT
    for step in range(1, length + 1):
        operation = ("Sin", "Tanh", "Cos")[step % 3]
        node = meta.graph_def.node.add(
            name=f"step_{step}", op=operation, input=[f"step_{step - 1}"]
        )
        node.attr["T"].type = DT_FLOAT
    signature = meta.signature_def["serving_default"]
    for port, step in ((signature.inputs["x"], 0), (signature.outputs["y"], length)):
        port.name, port.dtype = f"step_{step}:0", DT_FLOAT
        port.tensor_shape.dim.add(size=16)
    folder.mkdir()
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())


def export_chains(folder: Path) -> None:
    for length in CHAINS:
        write_chain(folder / str(length), length)


def export_large(folder: Path) -> None:
    import numpy as np
    import tensorflow as tf

    tf.random.set_seed(0)
    module = tf.Module()
    module.matrices = [
        tf.Variable(tf.random.normal([WIDTH, WIDTH], stddev=WIDTH**-0.5)) for _ in range(12)
    ]

    def layers(x: tf.Tensor) -> dict[str, tf.Tensor]:
        for matrix in module.matrices:
            x = tf.tanh(x @ matrix)
        return {"y": x}

    serve = tf.function(layers, input_signature=[tf.TensorSpec([1, WIDTH])])
    tf.saved_model.save(module, str(folder / "model"), serve)
    x = tf.random.normal([1, WIDTH])
    np.savez(folder / "recorded.npz", x=x, y=serve(x)["y"])


def check_large(folder: Path) -> None:
    """Prints how far LiteRT's result for our file is from TensorFlow's for the SavedModel."""
    import numpy as np
    from ai_edge_litert.interpreter import Interpreter

    recorded = np.load(folder / "recorded.npz")
    result = Interpreter(str(folder / "model.tflite")).get_signature_runner()(x=recorded["x"])["y"]
    error = np.abs(result - recorded["y"]).max() / np.abs(recorded["y"]).max()
    if not error < 1e-4:
        sys.exit(f"LiteRT's result is off by {error:.2g} of its range")
    print(f"{error:.1g}")


def in_own_process(step: str, folder: Path) -> str:
    """A child's peak memory starts from its parent's, so this process must stay small."""
    return run(sys.executable, __file__, "--step", step, "--work", folder).output.strip()


def measure_chain(flatlite: Path, folder: Path) -> None:
    in_own_process("export_chains", folder)
    short, long = (
        min(
            run(flatlite, "convert", folder / str(length), "-o", folder / "chain.tflite").seconds
            for _ in range(7)
        )
        for length in CHAINS
    )
    print(
        f"{CHAINS[0]:,} nodes: {short:.3f} s. {CHAINS[1]:,} nodes: {long:.3f} s, "
        f"{long / short:.1f} times as long."
    )


def measure_large(flatlite: Path, folder: Path) -> None:
    in_own_process("export_large", folder)
    file = folder / "model.tflite"
    conversion = run(flatlite, "convert", folder / "model", "-o", file)
    print(
        f"A file of {file.stat().st_size / 2**20:.0f} MiB, whose largest tensor has "
        f"{WIDTH**2 * 4 / 2**20:.0f} MiB: {conversion.seconds:.1f} s, with a peak of "
        f"{conversion.mebibytes:.0f} MiB, mapped pages included. In LiteRT it is within "
        f"{in_own_process('check_large', folder)} of TensorFlow's result."
    )


def main() -> None:
    steps = {step.__name__: step for step in (export_chains, export_large, check_large)}
    measures = {"chain": measure_chain, "large": measure_large}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=measures)
    parser.add_argument("--flatlite", type=Path, default=ROOT / "build" / "flatlite")
    parser.add_argument("--work", type=Path, default=ROOT / "build", help="for temporary files")
    parser.add_argument("--step", choices=steps, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        steps[options.step](options.work)
        return
    for name, measure in measures.items():
        if options.only in (None, name):
            with tempfile.TemporaryDirectory(dir=options.work) as folder:
                measure(options.flatlite, Path(folder))


if __name__ == "__main__":
    main()
