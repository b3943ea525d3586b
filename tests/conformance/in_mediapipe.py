"""Runs one of MediaPipe's tasks on an image, and prints the result: TASK MODEL IMAGE."""

import json
import socket
import sys

# The package reports usage as soon as it is used.
assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], "a network"

import mediapipe as mp  # noqa: E402

task, model, path = sys.argv[1:]
vision = mp.tasks.vision
image = mp.Image.create_from_file(path)
if task == "classify":
    with vision.ImageClassifier.create_from_model_path(model) as classifier:
        [head] = classifier.classify(image).classifications
        result = {one.category_name: one.score for one in head.categories}
elif task == "embed":
    with vision.ImageEmbedder.create_from_model_path(model) as embedder:
        result = embedder.embed(image).embeddings[0].embedding.tolist()
else:
    with vision.ImageSegmenter.create_from_model_path(model) as segmenter:
        masks = segmenter.segment(image).confidence_masks
        result = {n: m.numpy_view().tolist() for n, m in zip(segmenter.labels, masks, strict=True)}
print(json.dumps(result))
