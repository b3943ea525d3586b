"""Images, complex numbers and Fourier transforms."""

import tensorflow as tf

from .common import (
    ANY_IMAGE,
    CUBE,
    IMAGE,
    RGB,
    ROWS,
    floats,
    image,
    ints,
    linalg,
    m,
    raw,
    signal,
    v1,
)


def spectrum(x):
    return tf.complex(x, tf.reverse(x, [-1]) * 0.5)


def parts(*values):
    return [part(z) for z in values for part in (m.real, m.imag)]


def boxes_at(corner, size=0.6):
    return tf.concat([corner, corner + size], -1)


def projective(x, mode, interpolation):
    return raw.ImageProjectiveTransformV3(
        images=x,
        transforms=[[1.31, 0.43, -3.7, -0.53, 1.17, 1.9, 0.01, 0.02]],
        output_shape=[9, 10],
        fill_value=0.5,
        interpolation=interpolation,
        fill_mode=mode,
    )


CASES = {
    "resizing": (
        lambda x: (
            [
                image.resize(x, [5, 13], method)
                for method in (
                    "bilinear",
                    "nearest",
                    "bicubic",
                    "lanczos3",
                    "lanczos5",
                    "gaussian",
                    "mitchellcubic",
                )
            ]
            + [image.resize(x, tf.shape(x)[1:3] * 2)]
        ),
        ANY_IMAGE,
    ),
    "resizing_antialiased": (
        lambda x: [
            image.resize(x, [4, 11], method, antialias=True)
            for method in ("bilinear", "bicubic", "area", "lanczos3", "gaussian", "mitchellcubic")
        ],
        ANY_IMAGE,
    ),
    "resizing_legacy": (
        lambda x: [
            f(x, [7, 11], align_corners=a)
            for f in (
                v1.image.resize_bilinear,
                v1.image.resize_nearest_neighbor,
                v1.image.resize_bicubic,
                v1.image.resize_area,
            )
            for a in (False, True)
        ],
        IMAGE,
    ),
    "resizing_integers": (
        lambda x: [
            image.resize(x, [7, 3]),
            image.resize(x, [7, 3], "nearest"),
            image.resize(tf.cast(x, tf.int32), [7, 3], "nearest"),
        ],
        ints(-2, 4, 5, 3, hi=256, dtype="uint8"),
    ),
    "cropping": (
        lambda x, c, i: [
            image.crop_and_resize(x, boxes_at(c), i, size, method, 0.5)
            for size in ([4, 3], [1, 2])
            for method in ("bilinear", "nearest")
        ],
        ANY_IMAGE,
        floats(-5, 2, lo=-0.2, hi=0.6),
        ints(-5, hi=2),
    ),
    "geometry": (
        lambda x: [
            image.rot90(x),
            image.flip_left_right(x),
            image.central_crop(x, 0.6),
            image.resize_with_crop_or_pad(x, 5, 11),
            image.resize_with_pad(x, 6, 12),
            image.sobel_edges(x),
        ],
        IMAGE,
    ),
    "projective": (
        lambda x: [
            projective(x, mode, i)
            for mode in ("CONSTANT", "NEAREST", "WRAP", "REFLECT")
            for i in ("NEAREST", "BILINEAR")
        ],
        ANY_IMAGE,
    ),
    "colour": (
        lambda x: [
            image.rgb_to_hsv(x),
            image.hsv_to_rgb(x),
            image.adjust_hue(x, -0.3),
            image.adjust_saturation(x, 1.7),
            image.adjust_contrast(x, 0.6),
            image.rgb_to_grayscale(x),
            image.rgb_to_yuv(x),
            image.convert_image_dtype(x, tf.uint8, True),
        ],
        RGB,
    ),
    "suppression": (
        lambda c, s: (
            [image.non_max_suppression(boxes_at(c), s, 8, t, 0.0) for t in (0.0, 0.3, 1.0)]
            + [
                *image.non_max_suppression_with_scores(boxes_at(c), s, 8, 0.3, 0.1, 0.5),
                *image.non_max_suppression_with_scores(boxes_at(c), s, 8, 0.3),
                *raw.NonMaxSuppressionV4(
                    boxes=boxes_at(c),
                    scores=s,
                    max_output_size=15,
                    iou_threshold=0.1,
                    score_threshold=0.0,
                    pad_to_max_output_size=True,
                ),
                raw.NonMaxSuppressionV2(
                    boxes=boxes_at(c), scores=s, max_output_size=4, iou_threshold=0.2
                ),
            ]
        ),
        floats(-20, 2),
        floats(-20),
    ),
    "combined_suppression": (
        lambda c, s: [
            *image.combined_non_max_suppression(boxes_at(c), s, 4, 20, 0.2, 0.3),
            *image.combined_non_max_suppression(boxes_at(c[:, :, :1]), s, 3, 5, clip_boxes=False),
        ],
        floats(-2, -12, 3, 2),
        floats(-2, -12, 3),
    ),
    "suppression_of_flat_boxes": (
        lambda c, s: [
            image.non_max_suppression(m.round(c[0]), s[0, :, 0], 30),
            image.non_max_suppression(c[0] * 0, s[0, :, 0], 5, 0.0),
            *image.combined_non_max_suppression(m.round(c[:, :, None]), s, 6, 10, clip_boxes=False),
        ],
        floats(-2, -20, 4, lo=-2, hi=2),
        floats(-2, -20, 2),
    ),
    "real_fft": (
        lambda x: parts(*(signal.rfft(x, [n]) for n in (16, 32, 8, 12, 21))),
        floats(-2, 16),
    ),
    "inverse_real_fft": (
        lambda x: [signal.irfft(spectrum(x), [n]) for n in (16, 15, 256, 512)],
        floats(-2, 129),
    ),
    "complex_fft": (
        lambda x: parts(
            *(
                f(spectrum(x))
                for f in (signal.fft, signal.ifft, signal.fft2d, signal.ifft2d, signal.fft3d)
            )
        ),
        floats(2, 4, 6),
    ),
    "real_fft_2d": (
        lambda x: [
            *parts(signal.rfft2d(x, [4, 8]), signal.rfft2d(x, [3, 6]), signal.rfft3d(x[None])),
            signal.irfft2d(signal.rfft2d(x)),
        ],
        floats(2, 4, 6),
    ),
    "short_time_fft": (
        lambda x: [
            abs(signal.stft(x, 40, 10)),
            signal.inverse_stft(signal.stft(x, 32, 16) * 0.5, 32, 16),
            signal.frame(x, 7, 3, True),
            signal.dct(x, norm="ortho"),
        ],
        floats(-2, 128),
    ),
    "mel_features": (
        lambda x: signal.mfccs_from_log_mel_spectrograms(
            m.log(abs(signal.stft(x, 64, 32)) @ signal.linear_to_mel_weight_matrix(8, 33) + 1e-3)
        ),
        floats(-2, -256),
    ),
    "speech_features": (
        lambda x: [
            raw.AudioSpectrogram(input=x, window_size=30, stride=20),
            raw.Mfcc(
                spectrogram=raw.AudioSpectrogram(
                    input=x, window_size=100, stride=60, magnitude_squared=True
                ),
                sample_rate=16000,
                filterbank_channel_count=10,
                dct_coefficient_count=6,
            ),
        ],
        floats(-200, 2),
    ),
    "complex_arithmetic": (
        lambda x, y: parts(
            *(
                f(spectrum(x), spectrum(y))
                for f in (
                    m.add,
                    m.subtract,
                    m.multiply,
                    m.divide,
                    m.pow,
                    lambda a, b: a * tf.cast(y, tf.complex64) + 2j,
                    lambda a, b: tf.matmul(a, b * b, adjoint_b=True),
                )
            )
        ),
        CUBE,
        CUBE,
    ),
    "complex_functions": (
        lambda x: [
            m.angle(spectrum(x)),
            abs(spectrum(x)),
            *parts(
                *(
                    f(spectrum(x))
                    for f in (
                        m.exp,
                        m.log,
                        m.sqrt,
                        m.square,
                        m.sign,
                        m.conj,
                        m.reciprocal,
                        linalg.adjoint,
                        m.reduce_mean,
                        lambda z: tf.pad(z[:, 1:], [[0, 1], [1, 0]]),
                    )
                )
            ),
        ],
        ROWS,
    ),
    "complex_interface": (
        lambda z: [z * z, signal.rfft(m.real(z), [8])],
        floats(-3, 6, dtype="complex64"),
    ),
}
