"""Exports a pretrained sentence encoder, converts it to a 13 MB file, and ranks some sentences.

Usage: python rank.py OUT.tflite [QUESTION]
"""

import re
import sys
import tempfile
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import flatlite
import numpy as np
import tensorflow as tf
import transformers
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from transformers.modeling_tf_pytorch_utils import load_pytorch_state_dict_in_tf2_model

NAME = "sentence-transformers/all-MiniLM-L6-v2"
LENGTH = 48
QUESTION = "How do I make my phone last longer between charges?"
ANSWERS = [
    "The bakery on the corner opens at six.",
    "Dimming the screen saves a lot of battery.",
    "Trains to the airport leave every ten minutes.",
    "This phone comes in black and in green.",
]


def export(folder: str) -> None:
    """Saves a function from tokens to one unit vector for each sentence."""
    model = transformers.TFAutoModel.from_config(transformers.AutoConfig.from_pretrained(NAME))
    model.build_in_name_scope()
    weights = load_file(hf_hub_download(NAME, "model.safetensors"))
    load_pytorch_state_dict_in_tf2_model(model, weights, allow_missing_keys=True)

    def serve(ids: Any, mask: Any) -> dict[str, Any]:
        states = model(ids, attention_mask=mask).last_hidden_state
        total = tf.reduce_sum(states * tf.cast(mask, tf.float32)[..., None], 1)
        return {"embedding": tf.math.l2_normalize(total, -1)}

    module = tf.Module()
    module.held = list(model.weights)
    tokens = tf.TensorSpec((1, LENGTH), tf.int32)
    tf.saved_model.save(module, folder, tf.function(serve).get_concrete_function(tokens, tokens))


def tokenize(sentences: list[str]) -> dict[str, Any]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    tokens = tokenizer(sentences, padding="max_length", truncation=True, max_length=LENGTH)
    return {
        "ids": np.array(tokens.input_ids, np.int32),
        "mask": np.array(tokens.attention_mask, np.int32),
    }


def typical_sentences() -> list[str]:
    """Prose from Python's own help. An app would use what its users write."""
    text = " ".join(" ".join(topics.values()).split())
    found = sorted(set(re.findall(r"(?<=\. )[A-Z][a-z ,]{40,200}\.", text)))
    return found[:: max(len(found) // 160, 1)]


def main(output: Path, question: str = QUESTION) -> None:
    with tempfile.TemporaryDirectory() as folder:
        export(folder)
        calibration = tokenize(typical_sentences())
        report = flatlite.convert(
            folder, output, quantize="int4", block_size=32, max_size="13MB", calibration=calibration
        )
    print(f"{output}: {report['file']['bytes'] / 1e6:.1f} MB")

    asked, *answers = flatlite.run(output, tokenize([question, *ANSWERS]))["embedding"]
    print(question)
    for score, answer in sorted(zip(answers @ asked, ANSWERS, strict=True), reverse=True):
        print(f"{score:6.2f}  {answer}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
