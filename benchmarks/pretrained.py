"""Published models, loaded by name, with inputs made from Debian's packages.

The photos are those of mate-backgrounds, the text is that of the licences, and espeak-ng reads it.
"""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import minilm
import numpy as np
import tensorflow as tf
import transformers
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.numpy import load_file
from transformers.modeling_tf_pytorch_utils import load_pytorch_state_dict_in_tf2_model

PHOTOS = Path("/usr/share/backgrounds/mate/nature")

Arrays = dict[str, np.ndarray]


def load(kind: Any, name: str) -> Any:
    model = kind.from_config(transformers.AutoConfig.from_pretrained(name))
    model.build_in_name_scope()
    weights = load_file(hf_hub_download(name, "model.safetensors"))
    return load_pytorch_state_dict_in_tf2_model(model, weights, allow_missing_keys=True)


def save(folder: Path, model: Any, serve: Callable[..., Any], example: Arrays) -> None:
    specs = {name: tf.TensorSpec((1, *a.shape[1:]), a.dtype, name) for name, a in example.items()}
    module = tf.Module()
    module.held = list(model.weights)
    function = tf.function(lambda **inputs: {"output": serve(**inputs)})
    tf.saved_model.save(module, str(folder), function.get_concrete_function(**specs))


def crops(name: str, count: int) -> Arrays:
    rng = np.random.default_rng(0)
    photos = [Image.open(file).convert("RGB") for file in sorted(PHOTOS.glob("*.jpg"))]
    cut = []
    for photo in (photos[i] for i in rng.integers(len(photos), size=count)):
        side = int(min(photo.size) * rng.uniform(0.25, 1))
        left, top = (int(rng.integers(size - side + 1)) for size in photo.size)
        cut.append(photo.crop((left, top, left + side, top + side)).resize((256, 256)))
    prepare = transformers.AutoImageProcessor.from_pretrained(name)
    return {"pixels": prepare(cut, return_tensors="np").pixel_values}


def save_image_classifier(folder: Path, name: str, example: Arrays) -> None:
    model = load(transformers.TFAutoModelForImageClassification, name)
    save(folder, model, lambda pixels: model(pixels).logits, example)


def sentences(name: str, count: int) -> Arrays:
    tokenize = transformers.AutoTokenizer.from_pretrained(name)
    tokens = tokenize(
        minilm.sentences()[:count], padding="max_length", truncation=True, max_length=64
    )
    return {
        "ids": np.array(tokens.input_ids, np.int32),
        "mask": np.array(tokens.attention_mask, np.int32),
    }


def save_text_classifier(folder: Path, name: str, example: Arrays) -> None:
    model = load(transformers.TFAutoModelForSequenceClassification, name)
    save(folder, model, lambda ids, mask: model(ids, attention_mask=mask).logits, example)


def speech(name: str, count: int) -> Arrays:
    clips = []
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        for sentence in minilm.sentences()[:count]:
            subprocess.run(["espeak-ng", "-w", file.name], input=sentence.encode(), check=True)
            sound, rate = tf.audio.decode_wav(tf.io.read_file(file.name))
            times = np.arange(0, len(sound), int(rate) / 16000)
            clips.append(np.interp(times, np.arange(len(sound)), sound[:, 0]))
    extract = transformers.WhisperFeatureExtractor.from_pretrained(name)
    return {"mels": extract(clips, sampling_rate=16000, return_tensors="np").input_features}


def save_speech_encoder(folder: Path, name: str, example: Arrays) -> None:
    encoder = load(transformers.TFAutoModelForSpeechSeq2Seq, name).model.encoder
    save(folder, encoder, lambda mels: encoder(mels).last_hidden_state, example)


# The model's name, how its inputs are made, how it is saved, and the size of each set of samples.
MODELS = {
    "resnet50": ("microsoft/resnet-50", crops, save_image_classifier, 64),
    "vit": ("google/vit-base-patch16-224", crops, save_image_classifier, 32),
    "distilbert": (
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        sentences,
        save_text_classifier,
        100,
    ),
    "whisper_encoder": ("openai/whisper-tiny", speech, save_speech_encoder, 12),
}
