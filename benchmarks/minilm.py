"""sentence-transformers/all-MiniLM-L6-v2 from the Hugging Face hub, in Keras layers."""

import json
import re
from pathlib import Path

import keras
import numpy as np
from huggingface_hub import hf_hub_download
from keras import layers, ops
from safetensors.numpy import load_file
from tokenizers import Tokenizer

NAME = "sentence-transformers/all-MiniLM-L6-v2"
LENGTH = 48
# English prose that every Debian system has.
TEXTS = [
    Path("/usr/share/common-licenses", name)
    for name in ("Apache-2.0", "Artistic", "CC0-1.0", "GFDL-1.3", "GPL-3", "LGPL-2.1", "MPL-2.0")
]


def sentences() -> list[str]:
    """Distinct sentences of at least five words, in a seeded random order."""
    text = " ".join(" ".join(path.read_text().split()) for path in TEXTS)
    found = sorted({part for part in re.split(r"(?<=[.;:]) ", text) if part.count(" ") >= 4})
    return [found[i] for i in np.random.default_rng(0).permutation(len(found))]


def tokenize(texts: list[str]) -> dict[str, np.ndarray]:
    tokenizer = Tokenizer.from_file(hf_hub_download(NAME, "tokenizer.json"))
    ids = np.zeros((len(texts), LENGTH), np.int32)
    for row, text in zip(ids, texts, strict=True):
        *words, end = (token for token in tokenizer.encode(text).ids if token != 0)
        tokens = [*words[: LENGTH - 1], end]
        row[: len(tokens)] = tokens
    return {"ids": ids, "mask": (ids != 0).astype(np.int32)}


class Loader:
    """Applies Keras layers, and gives them the published weights."""

    def __init__(self) -> None:
        self.config = json.loads(Path(hf_hub_download(NAME, "config.json")).read_text())
        self.tensors = load_file(hf_hub_download(NAME, "model.safetensors"))

    def affine(self, name: str) -> list[np.ndarray]:
        return [self.tensors[f"{name}.weight"].T, self.tensors[f"{name}.bias"]]

    def apply(
        self, layer: layers.Layer, weights: list[np.ndarray], *inputs: object, **options: object
    ) -> keras.KerasTensor:
        result = layer(*inputs, **options)
        pairs = zip(weights, layer.weights, strict=True)
        layer.set_weights([values.reshape(variable.shape) for values, variable in pairs])
        return result

    def dense(
        self, name: str, x: keras.KerasTensor, activation: str | None = None
    ) -> keras.KerasTensor:
        weights = self.affine(name)
        layer = layers.Dense(len(weights[1]), activation, name=name)
        return self.apply(layer, weights, x)

    def normalize(self, name: str, x: keras.KerasTensor) -> keras.KerasTensor:
        layer = layers.LayerNormalization(epsilon=self.config["layer_norm_eps"], name=name)
        return self.apply(layer, self.affine(name), x)

    def embed(self, ids: keras.KerasTensor) -> keras.KerasTensor:
        words, positions, kinds = (
            self.tensors[f"embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        x = self.apply(layers.Embedding(*words.shape, name="words"), [words], ids)
        return self.normalize("embeddings.LayerNorm", x + (positions[:LENGTH] + kinds[0])[None])

    def encode(self, name: str, x: keras.KerasTensor, mask: keras.KerasTensor) -> keras.KerasTensor:
        heads = self.config["num_attention_heads"]
        attention = layers.MultiHeadAttention(heads, x.shape[-1] // heads, name=f"{name}.attention")
        parts = ("self.query", "self.key", "self.value", "output.dense")
        weights = [array for part in parts for array in self.affine(f"{name}.attention.{part}")]
        attended = self.apply(attention, weights, x, x, attention_mask=mask)
        x = self.normalize(f"{name}.attention.output.LayerNorm", x + attended)
        y = self.dense(f"{name}.output.dense", self.dense(f"{name}.intermediate.dense", x, "gelu"))
        return self.normalize(f"{name}.output.LayerNorm", x + y)


def build() -> keras.Model:
    """From token ids and their mask to the mean of the real tokens' states, of unit length."""
    loader = Loader()
    ids = keras.Input((LENGTH,), dtype="int32", name="ids")
    mask = keras.Input((LENGTH,), dtype="int32", name="mask")
    x = loader.embed(ids)
    visible = ops.expand_dims(mask > 0, 1)
    for index in range(loader.config["num_hidden_layers"]):
        x = loader.encode(f"encoder.layer.{index}", x, visible)
    total = ops.sum(x * ops.expand_dims(ops.cast(mask > 0, "float32"), -1), axis=1)
    return keras.Model({"ids": ids, "mask": mask}, layers.UnitNormalization()(total))
