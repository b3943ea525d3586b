import os
import shutil
from pathlib import Path

import pytest

FASHION = Path(__file__).resolve().parents[2] / "testdata" / "fashion_cnn"


@pytest.fixture(scope="session")
def program():
    return Path(os.environ["FLATLITE_WINDOWS"]).resolve()


@pytest.fixture
def folder(tmp_path):
    """A copy of the classifier and its samples, under a name that no one code page can spell."""
    return shutil.copytree(FASHION, tmp_path / "mes modèles 模型 🙂")
