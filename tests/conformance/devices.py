"""LiteRT's GPU accelerator on a software driver, tflite-runtime 2.14, and Arm's Vela compiler."""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

SOFTWARE_VULKAN = Path("/usr/lib/chromium/vk_swiftshader_icd.json")


class DeviceError(Exception):
    """The device did not load or run the file."""


def device_program(name):
    """From the environment of device_requirements.txt."""
    assert "FLATLITE_DEVICES" in os.environ, "Run `make conformance`, which installs the devices"
    return Path(os.environ["FLATLITE_DEVICES"]) / "bin" / name


@contextmanager
def open_device(kind, scratch):
    """Gives run(file, signature, inputs, expected) -> (outputs, whether all ran on the GPU)."""
    assert kind != "gpu" or SOFTWARE_VULKAN.exists(), "Install Debian's chromium-common"
    python = sys.executable if kind == "gpu" else device_program("python")
    command = [python, Path(__file__).with_name("device_worker.py"), kind]
    driver = {"VK_ICD_FILENAMES": str(SOFTWARE_VULKAN), "XDG_RUNTIME_DIR": str(scratch)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | driver, **pipes) as worker:

        def run(file, signature, inputs, expected):
            folder = Path(tempfile.mkdtemp(dir=scratch))
            (folder / "job.json").write_text(
                json.dumps({"file": str(file), "signature": signature})
            )
            np.savez(folder / "inputs.npz", **inputs)
            np.savez(folder / "expected.npz", **expected)
            print(folder, file=worker.stdin, flush=True)
            code = int(worker.stdout.readline())
            log = (folder / "log").read_text(errors="replace")
            if code:
                raise DeviceError(f"exit {code}: {log[-300:]}")
            # is_fully_accelerated() would also count what XNNPACK takes over.
            return dict(np.load(folder / "outputs.npz")), "not supported by GPU" not in log

        yield run


def operators_left_by_vela(file):
    """How many stay on the CPU beside an Ethos-U55."""
    command = [device_program("vela"), file, "--accelerator-config", "ethos-u55-128"]
    command += ["--output-dir", Path(file).with_suffix(".vela")]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return int(re.search(r"CPU operators = (\d+)", printed)[1])
