"""Converts each SavedModel of testdata/ in float with two programs, and fails if any file differs.

Usage: same_bytes.py NATIVE_PROGRAM [EMULATOR...] OTHER_PROGRAM
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"


def conversions(scratch):
    """The arguments of each conversion: a model and its flags."""
    labels = scratch / "labels.txt"
    labels.write_text("".join(f"class {number}\n" for number in range(10)))
    sweeps = [path.parent for path in sorted(TESTDATA.glob("*/saved_model.pb"))]
    models = [
        path for path in sorted(TESTDATA.glob("*/model")) if path.parent.name != "unsupported"
    ]
    return [
        *([model] for model in sweeps + models),
        *(
            [TESTDATA / name / "model", "--target", target, "--batch-size", "1"]
            for name in ["fashion_cnn", "keras3_lstm", "running_mean"]
            for target in ["micro", "gpu"]
        ),
        [TESTDATA / "fashion_cnn" / "model", "--labels", labels, "--image-std", "1"],
    ]


def converted(program, arguments, output):
    command = [*program, "convert", *arguments, "--output", output]
    result = subprocess.run(command, capture_output=True, check=False)
    if result.returncode != 0:
        sys.exit(
            f"{' '.join(map(str, command))} ended with code {result.returncode}:\n"
            + result.stderr.decode(errors="replace")
        )
    return output.read_bytes()


def main(native, other):
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        scratch = Path(folder)

        def differs(arguments):
            output = Path(tempfile.mkdtemp(dir=scratch)) / "model.tflite"
            expected = converted(native, arguments, output)
            output.unlink()
            return converted(other, arguments, output) != expected

        cases = conversions(scratch)
        different = [case for case, verdict in zip(cases, pool.map(differs, cases)) if verdict]
    for case in different:
        print("Differs:", *case)
    print(f"{len(cases) - len(different)} of {len(cases)} conversions give the same bytes.")
    if different:
        sys.exit("Convert with --dump-ir to find the first stage that differs.")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1:2], sys.argv[2:])
