"""The feed-forward layers and the activations of both generations of Keras convert."""

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from harness import assert_close, run_litert

GENERATIONS = {"keras2": tf_keras, "keras3": keras}
SHAPES = {"sequence": (6, 4), "image": (6, 8, 3), "volume": (4, 5, 6, 2), "vector": (6,)}
ALIASES = {"deserialize", "get", "serialize"}


def spatial_layers(layers, rank):
    def make(name, *arguments, **options):
        return getattr(layers, name.replace("_", f"{rank}D"))(*arguments, **options)

    return [
        make("Conv_", 4, 3, strides=2, padding="same"),
        make("Conv_", 4, 2, dilation_rate=2),
        make("Conv_Transpose", 2, 3, strides=2),
        *(make(name, 3, 2, "same") for name in ("MaxPooling_", "AveragePooling_")),
        *(make(name) for name in ("GlobalMaxPooling_", "GlobalAveragePooling_", "UpSampling_")),
        *(make(name, 1) for name in ("ZeroPadding_", "Cropping_")),
        make("SpatialDropout_", 0.5),
        *([make("SeparableConv_", 4, 3), make("DepthwiseConv_", 3)] if rank < 3 else []),
    ]


def convolutional(rank):
    return lambda k, x: [layer(x) for layer in spatial_layers(k.layers, rank)]


def activations(k, x):
    names = sorted(name for name in dir(k.activations) if name[0].islower() and name not in ALIASES)
    arguments = {"threshold": (0.2, -1.0)}
    functions = [(getattr(k.activations, name), arguments.get(name, ())) for name in names]
    return [
        k.layers.Activation(lambda y, f=function, a=extra: f(y * 4, *a))(x)
        for function, extra in functions
        if callable(function)
    ]


def activation_layers(k, x):
    layers = k.layers
    slopes = k.initializers.RandomUniform(-1, 1, seed=1)
    chosen = [layers.ELU(0.5), layers.LeakyReLU(0.1), layers.PReLU(slopes), layers.Softmax(axis=1)]
    return [layer(x) for layer in (*chosen, layers.ReLU(0.7, 0.1, 0.2))]


def normalization(k, x):
    layers = k.layers
    chosen = [
        layers.BatchNormalization(axis=1),
        layers.LayerNormalization(axis=[1, 2]),
        layers.LayerNormalization(center=False),
        layers.GroupNormalization(-1),
        layers.UnitNormalization(axis=[1, 2]),
        layers.Normalization(mean=[1.0, 2, 3], variance=[4.0, 5, 6]),
    ]
    return [layer(x) for layer in chosen]


def merging(k, x):
    layers, y = k.layers, k.layers.Dense(4)(x)
    names = ("Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum", "Concatenate")
    merges = [*(getattr(layers, name)() for name in names), layers.Dot(1, normalize=True)]
    return [layer([x, y]) for layer in merges]


def attention(k, x):
    layers, y = k.layers, k.layers.Dense(4)(x)
    mask = layers.Lambda(lambda z: tf.matmul(z, z, transpose_b=True) > 0, output_shape=(6, 6))(x)
    grouped = [layers.GroupQueryAttention(2, 4, 2)(x, y)] if k is keras else []
    return [
        layers.Attention(use_scale=True)([x, y], use_causal_mask=True),
        layers.Attention(score_mode="concat")([x, y]),
        layers.AdditiveAttention()([x, y]),
        *layers.MultiHeadAttention(2, 3, 5)(
            x, y, attention_mask=mask, return_attention_scores=True
        ),
        layers.EinsumDense("abc,cde->aedb", (2, 3, 6), bias_axes="d")(x),
        *grouped,
    ]


def image_preprocessing(k, x):
    layers = k.layers
    methods = ("nearest", "bicubic", "lanczos3")
    chosen = [
        *(layers.Resizing(5, 11, method, crop_to_aspect_ratio=True) for method in methods),
        layers.UpSampling2D(interpolation="bicubic"),
        layers.CenterCrop(3, 4),
        layers.RandomCrop(3, 4),
        layers.RandomFlip(),
        layers.RandomRotation(0.2),
        layers.RandomZoom(0.2),
        layers.RandomContrast(0.2),
    ]
    return [layer(x) for layer in chosen]


def encoding(k, x):
    layers = k.layers
    bins = layers.Discretization([-0.5, 0.0, 0.5])(x)
    return [
        *(layers.CategoryEncoding(4, mode)(bins) for mode in ("multi_hot", "count")),
        layers.Embedding(4, 3)(bins),
        layers.RepeatVector(3)(x),
        layers.Masking()(x),
        layers.AlphaDropout(0.5)(x),
        layers.GaussianDropout(0.5)(x),
    ]


def locally_connected(k, x):
    if k is keras:
        return [k.layers.TimeDistributed(k.layers.Conv1D(2, 3))(x)]
    return [k.layers.LocallyConnected2D(2, 4, 2, implementation=i)(x) for i in (1, 2, 3)]


GROUPS = {
    "one_axis": ("sequence", convolutional(1)),
    "two_axes": ("image", convolutional(2)),
    "three_axes": ("volume", convolutional(3)),
    "activations": ("vector", activations),
    "activation_layers": ("sequence", activation_layers),
    "normalization": ("image", normalization),
    "merging": ("sequence", merging),
    "attention": ("sequence", attention),
    "image_preprocessing": ("image", image_preprocessing),
    "encoding": ("vector", encoding),
    "locally_connected": ("image", locally_connected),
}


@pytest.mark.parametrize("generation", GENERATIONS)
@pytest.mark.parametrize("group", GROUPS)
def test_matches_tensorflow(flatlite, tmp_path, generation, group):
    k = GENERATIONS[generation]
    k.utils.set_random_seed(1)
    kind, build = GROUPS[group]
    x = k.Input(SHAPES[kind])
    module = tf.Module()
    module.model = k.Model(x, build(k, x))
    serve = tf.function(
        lambda x: {
            f"y{i}": y for i, y in enumerate(tf.nest.flatten(module.model(x, training=False)))
        },
        input_signature=[tf.TensorSpec((None, *SHAPES[kind]))],
    )
    # Keras 3 does not track the seeds of its random layers.
    module.captured = [v.value for v in module.model.variables] if k is keras else []
    tf.saved_model.save(module, str(tmp_path / "model"), serve)

    rng = np.random.default_rng(1)
    samples = [{"x": rng.uniform(-1, 1, (n, *SHAPES[kind])).astype("float32")} for n in (1, 3)]
    expected = [{name: y.numpy() for name, y in serve(**sample).items()} for sample in samples]
    assert_close(run_litert(flatlite.convert(tmp_path / "model"), samples), expected)
