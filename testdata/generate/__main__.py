"""python -m generate [NAME...], from testdata/, writes the named models or else all of them."""

import shutil
import sys
from pathlib import Path

import keras
import tf_keras

from . import control_flow, export_styles, fashion
from .recording import Case, record

CASES: dict[str, Case] = {**export_styles.CASES, **control_flow.CASES, **fashion.CASES}


def main(names: list[str]) -> None:
    for name in names or CASES:
        case = CASES[name]
        # Relative, because a SavedModel keeps the paths that its assets had.
        folder = Path(name)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        keras.utils.set_random_seed(1)
        tf_keras.utils.set_random_seed(1)
        case.export(folder / "model")
        record(case, folder)
        print("wrote", folder)


main(sys.argv[1:])
