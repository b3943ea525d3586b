"""Runs a file in TFLite Micro on this computer. Arguments: MODEL.tflite ARENA_BYTES TEST.npz."""

import sys

import numpy as np
from tflite_micro import runtime


def main(model: str, arena_bytes: int, samples: str) -> None:
    interpreter = runtime.Interpreter.from_file(model, arena_size=arena_bytes)
    parameters = interpreter.get_input_details(0)["quantization_parameters"]
    test = np.load(samples)
    integers = np.round(test["audio"] / parameters["scales"]) + parameters["zero_points"]
    right = 0
    for clip, label in zip(integers.clip(-128, 127).astype(np.int8), test["labels"]):
        interpreter.set_input(clip[None], 0)
        interpreter.invoke()
        right += interpreter.get_output(0).argmax() == label
    print(f"{right} of {len(integers)} right")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
