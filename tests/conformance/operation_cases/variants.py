"""Quantization, random numbers and old spellings."""

import tensorflow as tf

from .common import CUBE, ROWS, SQUARES, ints, m, raw, weights


def any_seed():
    return tf.random.uniform([2], 0, 1000, tf.int32)


CASES = {
    "fake_quant": (
        lambda x: [
            tf.quantization.fake_quant_with_min_max_args(x, -0.7, 0.9, 4),
            tf.quantization.fake_quant_with_min_max_vars(x, 0.1, 0.8, narrow_range=True),
            tf.quantization.fake_quant_with_min_max_vars_per_channel(
                x, weights(6) - 1, weights(6) + 1
            ),
            tf.quantization.fake_quant_with_min_max_vars(x, m.reduce_min(x), m.reduce_max(x)),
        ],
        ROWS,
    ),
    "quantize_and_dequantize": (
        lambda x: (
            [
                tf.quantization.quantize_and_dequantize_v2(x, -0.6, 0.9, s, b, g, r, narrow_range=n)
                for s, b, g, r, n in (
                    (True, 8, True, "HALF_TO_EVEN", False),
                    (True, 4, True, "HALF_UP", True),
                    (False, 8, True, "HALF_UP", False),
                    (True, 6, False, "HALF_TO_EVEN", False),
                )
            ]
            + [
                raw.QuantizeAndDequantizeV3(
                    input=x,
                    num_bits=8,
                    input_min=weights(4) - 1,
                    input_max=weights(4) + 1,
                    range_given=g,
                    axis=1,
                )
                for g in (True, False)
            ]
            + [raw.QuantizeAndDequantizeV3(input=x, input_min=-0.5, input_max=0.5, num_bits=5)]
        ),
        CUBE,
    ),
    "dequantize": (
        lambda x: [
            tf.quantization.dequantize(tf.bitcast(x, t), -0.7, 1.9, mode)
            for t in (tf.quint8, tf.qint8)
            for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED")
        ],
        ints(-3, 6, hi=256, dtype="uint8"),
    ),
    "dropout_that_is_off": (
        lambda x: [
            x * m.floor(1.0 + tf.random.uniform(tf.shape(x))),
            tf.where(tf.random.uniform(tf.shape(x)) >= 0.0, x, 0.0),
        ],
        ROWS,
    ),
    "old_spellings": (
        lambda x, i: [
            raw.Add(x=x, y=x),
            raw.Div(x=x, y=3.0),
            raw.Mod(x=x, y=0.3),
            raw.Inv(x=x + 2),
            raw.BiasAddV1(value=x, bias=weights(4)),
            raw.BatchMatMul(x=x, y=x),
            raw.BatchMatMulV3(x=x, y=x, Tout=tf.float32),
            raw.OnesLike(x=x),
            raw.Gather(params=x, indices=i),
            raw.Bincount(arr=i, size=3, weights=[]),
            raw.InTopK(predictions=x[:, 0], targets=i, k=2),
            raw.Empty(shape=tf.shape(x), dtype=tf.int32, init=True),
            raw.MatrixDiag(diagonal=x),
            raw.MatrixDiagPart(input=x),
            raw.MatrixSetDiag(input=x, diagonal=x[:, 0]),
            raw.FusedBatchNorm(
                x=x[None],
                scale=weights(4),
                offset=weights(4),
                mean=weights(4),
                variance=weights(4) + 1,
                is_training=False,
            )[0],
            raw.NonMaxSuppression(boxes=x[0], scores=x[1, 0], max_output_size=2),
            *raw.UniqueV2(x=i, axis=[0]),
        ],
        SQUARES,
        ints(-2, hi=2),
    ),
    "huge_computed_bounds": (
        lambda x, i: [
            tf.strided_slice(x, i, m.maximum(i, 2**63 - 1), tf.ones([2], tf.int64)),
            tf.strided_slice(x, i, m.minimum(i, 1 - 2**63), -tf.ones([2], tf.int64)),
        ],
        ROWS,
        ints(2, lo=1, hi=3, dtype="int64"),
    ),
    "stateless_random": (
        lambda x: [
            m.floor(tf.random.stateless_uniform(tf.shape(x), any_seed())),
            abs(tf.random.stateless_normal(tf.shape(x), any_seed())) < 99,
            tf.random.stateless_uniform(tf.shape(x), any_seed(), 4, 8, tf.int32) // 4,
            tf.random.stateless_categorical(x * 1e6, 2, any_seed()),
        ],
        ROWS,
    ),
    "random_ranges": (
        lambda x: [
            m.floor(tf.random.uniform(tf.shape(x), 2, 2.5) * 2),
            abs(tf.random.normal(tf.shape(x))) < 99,
            tf.random.uniform(tf.shape(x), 4, 8, tf.int32) // 4,
            tf.random.categorical(x * 1e6, 2),
            abs(tf.random.truncated_normal(tf.shape(x))) <= 2,
            m.reduce_sum(tf.random.shuffle(x), 0),
        ],
        ROWS,
    ),
}
