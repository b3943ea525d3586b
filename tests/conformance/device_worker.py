"""Runs files on one device: device_worker.py gpu|old. Each line of input names a job's folder.

A device may crash, so each job gets a process of its own, whose exit code is the answer.
"""

import json
import os
import signal
import sys
import traceback
from pathlib import Path

import numpy as np

if sys.argv[1] == "gpu":
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.hardware_accelerator import HardwareAccelerator
    from ai_edge_litert.options import Options
else:
    from tflite_runtime.interpreter import Interpreter


def run_on_gpu(file, signature, inputs, expected):
    options = Options(hardware_accelerators=HardwareAccelerator.GPU | HardwareAccelerator.CPU)
    options.gpu_options.enforce_f32 = True
    model = CompiledModel.from_file(file, options=options)
    fed = {name: model.create_input_buffer_by_name(signature, name) for name in inputs}
    given = {name: model.create_output_buffer_by_name(signature, name) for name in expected}
    for name, buffer in fed.items():
        buffer.write(np.ascontiguousarray(inputs[name]))
    model.run_by_name(signature, fed, given)
    outputs = {
        name: np.array(given[name].read(like.size, like.dtype)).reshape(like.shape)
        for name, like in expected.items()
    }
    return outputs


def run_on_old(file, signature, inputs, _expected):
    return Interpreter(file).get_signature_runner(signature)(**inputs)


def run(folder):
    job = json.loads((folder / "job.json").read_text())
    inputs, expected = (dict(np.load(folder / name)) for name in ("inputs.npz", "expected.npz"))
    device = run_on_gpu if sys.argv[1] == "gpu" else run_on_old
    np.savez(folder / "outputs.npz", **device(job["file"], job["signature"], inputs, expected))


for line in sys.stdin:
    job_folder = Path(line.rstrip("\n"))
    if (child := os.fork()) == 0:
        log = os.open(job_folder / "log", os.O_WRONLY | os.O_CREAT)
        os.dup2(log, 1)
        os.dup2(log, 2)
        signal.alarm(300)
        try:
            run(job_folder)
        except Exception:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)  # The GPU may hang while it is torn down.
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
