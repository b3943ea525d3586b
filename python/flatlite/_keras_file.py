"""Has the installed Keras load a .keras or HDF5 file. SECURITY.md says what that trusts."""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import shutil
import zipfile
from pathlib import Path

from ._errors import BadInputError, UsageError
from ._exporting import export_keras_model

_HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"


def export_keras_file(file: Path, scratch: Path) -> Path:
    """Returns the folder of its SavedModel, within `scratch`."""
    # Keras goes by the suffix, though Keras 2 wrote HDF5 under any, and it fetches some names.
    copy = scratch / f"copy{_true_suffix(file)}"
    shutil.copyfile(file, copy)
    if not importlib.util.find_spec("tensorflow"):
        raise UsageError("--keras_model_file needs TensorFlow and Keras: pip install tensorflow")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    folder = scratch / "exported" / file.stem
    advice = ""
    try:
        package = "keras"
        if not _writer_version(copy).startswith("3"):
            if importlib.util.find_spec("tf_keras"):
                package = "tf_keras"
            else:
                advice = "\nIt is from before Keras 3, so it may need: pip install tf_keras"
        keras = importlib.import_module(package)
        serialization = importlib.import_module(f"{package}.src.saving.serialization_lib")
        with serialization.SafeModeScope(True):  # For HDF5, many releases ignore safe_mode=True.
            model = keras.models.load_model(str(copy), compile=False, safe_mode=True)
        export_keras_model(model, folder)
    except Exception as error:  # Keras raises all kinds.
        cause = str(error).replace(str(copy), str(file))
        raise BadInputError(
            f"Keras cannot export '{file}': {cause}{advice}\nIf it needs code of its own, load it "
            "in Python and use flatlite.TFLiteConverter.from_keras_model"
        ) from None
    return folder


def _true_suffix(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            start = stream.read(len(_HDF5_MAGIC))
    except OSError as error:
        raise BadInputError(f"cannot read '{file}': {error.strerror}") from None
    if start == _HDF5_MAGIC:
        return ".h5"
    if zipfile.is_zipfile(file):
        return ".keras"
    raise BadInputError(f"'{file}' is neither a .keras archive nor an HDF5 file")


def _writer_version(file: Path) -> str:
    if file.suffix == ".keras":
        with zipfile.ZipFile(file) as archive:
            return str(json.loads(archive.read("metadata.json"))["keras_version"])
    import h5py

    with h5py.File(file, "r") as stored:
        return os.fsdecode(stored.attrs.get("keras_version", ""))
