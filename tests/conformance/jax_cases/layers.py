"""Products, convolutions, windows and resizing, and their gradients."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from operation_cases.common import floats, ints, weights

NHWC = ("NHWC", "HWIO", "NHWC")


def convolve(x, kernel, strides=(1, 1), padding="SAME", layout=NHWC, **options):
    return lax.conv_general_dilated(
        x, weights(*kernel), strides, padding, dimension_numbers=layout, **options
    )


def pool(x, start, combine, size, strides, padding, *dilations):
    return lax.reduce_window(x, start, combine, size, strides, padding, *dilations)


def pooling(x):
    size, strides = (1, 3, 3, 1), (1, 2, 2, 1)
    sums = pool(x, 0.0, lax.add, size, strides, "SAME")
    return [
        pool(x, -np.inf, lax.max, size, strides, "SAME"),
        pool(x, -np.inf, lax.max, size, strides, [(0, 0), (2, 0), (1, 1), (0, 0)]),
        pool(x, 0.0, lax.add, size, strides, "VALID") / 9,
        sums / pool(jnp.ones_like(x), 0.0, lax.add, size, strides, "SAME"),
    ]


def odd_windows(x):
    return [
        pool(x, np.inf, lax.min, (1, 1, 2, 2), (1, 1, 2, 1), "SAME"),
        pool(x, -np.inf, lax.max, (2, 2, 1, 3), (1, 1, 1, 2), "VALID", None, (1, 3, 1, 1)),
        pool(
            x,
            0.0,
            lax.add,
            (1, 2, 3, 1),
            (1, 1, 1, 1),
            [(0, 0), (-1, 2), (1, 0), (0, 0)],
            (1, 2, 1, 1),
        ),
        pool(x[0], 0.0, lax.add, (1, 3, 1), (1, 2, 1), "SAME"),
        pool((x * 9).astype("int32"), 0, lax.add, (1, 2, 2, 1), (1, 2, 2, 1), "SAME"),
        pool(x, 0.5, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"),
    ]


def transposed(x):
    spread = [
        ((3, 3), (2, 2), "SAME"),
        ((4, 4), (2, 2), "SAME"),
        ((2, 3), (3, 1), "VALID"),
        ((1, 1), (2, 2), "SAME"),
        ((3, 3), (2, 2), [(1, 1), (1, 2)]),
        ((2, 2), (2, 2), [(3, 0), (0, 3)]),
    ]
    return [
        *(
            lax.conv_transpose(x, weights(*size, 4, 3), strides, padding)
            for size, strides, padding in spread
        ),
        lax.conv_transpose(x[:, 0], weights(3, 4, 2), (2,), "SAME"),
        convolve(
            x, (3, 3, 2, 6), (2, 1), [(1, 1), (2, 0)], lhs_dilation=(2, 2), feature_group_count=2
        ),
    ]


def loss(kernel, depthwise, x):
    y = lax.conv_general_dilated(x, kernel, (2, 2), "SAME", dimension_numbers=NHWC)
    y = lax.conv_general_dilated(
        jnp.tanh(y), depthwise, (1, 1), "SAME", dimension_numbers=NHWC, feature_group_count=3
    )
    return jnp.sin(pool(y, -np.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "SAME")).sum()


def products(a, b):
    return [
        jnp.einsum("bij,bkj->kbi", a, b),
        jnp.einsum("ji,bkj->ibk", weights(5, 3), a),
        jnp.einsum("bij,ijkl->bkl", a, weights(4, 5, 2, 3)),
        a[0, 0] @ b[0, 0],
        jnp.einsum("bi,bj->bij", a[:, 0], b[:, 0]),
    ]


CASES = {
    "products": (products, floats(-2, 4, 5), floats(-2, 3, 5)),
    "integer_products": (
        lambda a: lax.dot(
            a, (weights(1200, 3) * 127).astype("int8"), preferred_element_type="int32"
        ),
        ints(2, 1200, lo=-128, hi=128, dtype="int8"),
    ),
    "convolutions": (
        lambda x: [
            convolve(x, (3, 3, 4, 5), (2, 2)),
            convolve(x, (3, 2, 1, 8), feature_group_count=4, rhs_dilation=(2, 1)),
            convolve(x, (3, 3, 2, 6), padding=[(-1, 2), (0, -2)], feature_group_count=2),
            convolve(x, (5, 9, 3, 2), layout=("NCHW", "OIHW", "NWHC")),
            convolve(x[:, 0], (3, 4, 2), (2,), layout=("NWC", "WIO", "NWC")),
            convolve(x[..., None], (2, 2, 2, 1, 3), (1, 2, 1), layout=("NDHWC", "DHWIO", "NDHWC")),
        ],
        floats(-2, 9, 8, 4),
    ),
    "convolution_of_any_size": (
        lambda x: [
            convolve(x, (3, 3, 4, 5), (2, 2)),
            lax.conv_transpose(x, weights(3, 3, 4, 2), (2, 2), "SAME"),
        ],
        floats(1, -9, -8, 4),
    ),
    "transposed_convolutions": (transposed, floats(-2, 3, 4, 4)),
    "pooling": (pooling, floats(2, 7, 8, 3)),
    "odd_windows": (odd_windows, floats(2, 7, 6, 4)),
    "gradients": (
        jax.grad(loss, (0, 1, 2)),
        floats(3, 3, 2, 3),
        floats(2, 2, 1, 3),
        floats(2, 9, 8, 2),
    ),
    "resizing": (
        lambda x: [
            jax.image.resize(x, (2, *size, 3), method)
            for size in ((10, 12), (3, 11))
            for method in ("nearest", "bilinear", "cubic")
        ],
        floats(2, 5, 6, 3),
    ),
    "large_resize": (
        lambda x: jax.image.resize(x, (1, 200, 4, 1), "bilinear"),
        floats(1, 100, 2, 1),
    ),
}
