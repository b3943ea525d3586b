#include <gtest/gtest.h>

#include "passes/passes.h"
#include "tests/passes/expect_rewrite.h"

namespace flatlite::testing {
namespace {

TEST(MergeReshapes, KeepsOneUnknownDimension) {
  ExpectRewrite("merge_reshapes", R"(
    x = input f32[n,4,6]
    n = strided_slice(shape(x), [0], [1], [1]) shrink_mask=1
    return reshape(expand_dims(x, 1), pack(n, 24)))",
                R"(
    x = input f32[n,4,6]
    return reshape(x, [-1,24]))");
}

TEST(MergeTransposes, ComposesInOrder) {
  ExpectRewrite("merge_transposes", R"(
    x = input f32[n,2,3,4]
    return transpose(transpose(x, [0,2,3,1]), [1,0,2,3]))",
                R"(
    x = input f32[n,2,3,4]
    return transpose(x, [2,0,3,1]))");
}

// clang-format off
TEST(Simplify, Reshapes) {
  ExpectOperators(Simplify, {
    {"cancel, with two unknown sizes",
     "x = input f32[n,t,4]; return tanh(reshape(reshape(x, [-1,4]), shape(x)))", "tanh"},
    {"two unknown sizes need a computed shape",
     "x = input f32[n,t]; y = input f32[n,t,6]; s = strided_slice(shape(tanh(y)), [0], [2], [1]);"
     "return reshape(y, concat(s, [2,3])), reshape(y, concat(s, [3,2]))",
     "shape concat reshape concat reshape"},
    {"a multiple of a size", "x = input f32[n,3]; return fill(mul(shape(tanh(x)), [2,1]), 1.0)",
     "shape mul fill"},
    {"other known sizes", "x = input f32[n,3]; s = strided_slice(shape(x), [0], [1], [1]);"
     "return fill(concat(s, [7]), 1.0)", "shape add fill"},
    {"no -1 beside a size of zero",
     "x = input f32[n,0,2]; return expand_dims(x, 1)", kUnchanged},
    {"a transpose of unit axes", "x = input f32[n,1,1,4]; return transpose(x, [0,3,1,2])", "reshape"},
    {"but not of others", "x = input f32[n,2,1,4]; return transpose(x, [0,3,1,2])", kUnchanged},
    {"operators that do nothing",
     "x = input f32[n,1,4]; a = tile(pad(x, [[0,0],[0,0],[0,0]]), [1,1,1]);"
     "b = strided_slice(a, [0,0,0], [0,1,9], [1,1,1]) end_mask=1; return sum(b, [1])", "reshape"},
    {"a reversing slice does something",
     "x = input f32[4]; return strided_slice(x, [0], [0], [-1]) begin_mask=1 end_mask=1", kUnchanged},
    {"a reshape that restores reduced axes",
     "x = input f32[n,3,3,4]; return reshape(mean(x, [1,2]), [-1,1,1,4])", "mean"},
    {"a reshape to other axes",
     "x = input f32[n,3,3,4]; return reshape(mean(x, [1,2]), [-1,4,1,1])", kUnchanged},
    {"a reduction drops unit axes",
     "x = input f32[n,1,5,4]; return reduce_max(reshape(x, [-1,5,4]), [1])", "reduce_max"},
    {"a reduction across a real reshape",
     "x = input f32[n,2,3,4]; return reduce_max(reshape(x, [-1,6,4]), [1])", kUnchanged},
  });
}

TEST(Simplify, Sinking) {
  ExpectOperators(Simplify, {
    {"a bias and a swish between reshapes",
     "x = input f32[n,1,5,4]; c = constant f32[4] random; y = add(reshape(x, [-1,5,4]), c);"
     "return reshape(mul(y, logistic(y)), [-1,1,5,4])", "add logistic mul"},
    {"a constant that spans split axes",
     "x = input f32[n,6]; c = constant f32[2,3] random;"
     "return reshape(mul(reshape(x, [-1,2,3]), c), [-1,6])", "mul"},
    {"a constant that repeats",
     "x = input f32[n,6]; c = constant f32[3] random;"
     "return reshape(mul(reshape(x, [-1,2,3]), c), [-1,6])", "mul"},
    {"a constant along a middle axis",
     "x = input f32[n,6]; c = constant f32[2,1] random;"
     "return reshape(mul(reshape(x, [-1,2,3]), c), [-1,6])", kUnchanged},
    {"a constant that widens",
     "x = input f32[n,6]; c = constant f32[3] random; return mul(reshape(x, [-1,6,1]), c)", kUnchanged},
    {"a second user", "x = input f32[n,6]; y = reshape(x, [-1,2,3]); return y, tanh(y)", kUnchanged},
    {"reshapes from different shapes",
     "x = input f32[2,3]; y = input f32[3,2]; return add(reshape(x, [6]), reshape(y, [6]))", kUnchanged},
    {"a block in channels-first order",
     "x = input f32[n,4,5,3]; c = constant f32[3,1,1] random; t = transpose(x, [0,3,1,2]);"
     "u = transpose(tanh(x), [0,3,1,2]); j = concat(mul(t, c), u) axis=1;"
     "return transpose(pad(j, [[0,0],[0,0],[1,0],[0,2]]), [0,2,3,1])", "tanh mul concat pad"},
    {"different permutations",
     "x = input f32[3,3,3]; return add(transpose(x, [0,2,1]), transpose(x, [1,0,2]))", kUnchanged},
    {"a reduction", "x = input f32[n,4,5,3]; return mean(transpose(x, [0,3,1,2]), [2,3])", "mean"},
    {"a reduction that leaves axes swapped",
     "x = input f32[2,4,5,3]; return sum(transpose(x, [3,2,1,0]), [1])", "sum transpose"},
    {"transposes around a unit axis",
     "x = input f32[n,4,5]; return transpose(expand_dims(transpose(x, [0,2,1]), 2), [0,2,3,1])",
     "reshape"},
  });
}

TEST(Simplify, Selections) {
  ExpectOperators(Simplify, {
    {"unpack of pack",
     "x = input f32[n,3]; a, b = unpack(pack(x, tanh(x))) count=2; return sub(a, b)", "tanh sub"},
    {"along another axis",
     "x = input f32[2,3]; a, b = unpack(pack(x, tanh(x))) axis=1 count=2; return a, b", kUnchanged},
    {"pack of unpack", "x = input f32[2,3,4]; a, b = unpack(x) count=2; return pack(a, b) axis=2",
     "transpose"},
    {"in another order", "x = input f32[2,3]; a, b = unpack(x) count=2; return pack(b, a)", kUnchanged},
    {"index of pack",
     "x = input f32[n,3]; return strided_slice(pack(x, tanh(x)), [-1], [0], [1]) shrink_mask=1", "tanh"},
    {"slices along two axes",
     "x = input f32[5,4,6]; a = strided_slice(x, [1], [2], [1]) shrink_mask=1;"
     "return strided_slice(a, [0,1], [0,5], [1,2]) ellipsis_mask=1", "strided_slice"},
    {"slices along one",
     "x = input f32[9]; return strided_slice(strided_slice(x, [1], [8], [2]), [1], [3], [1])", kUnchanged},
    {"nested joins", "x = input f32[2,3]; e = constant f32[0,3] random;"
     "return concat(concat(x, tanh(x)), e, x)", "tanh concat"},
    {"joins along two axes", "x = input f32[2,3]; a = concat(x, x); return concat(a, a) axis=1", kUnchanged},
    {"join of split", "x = input f32[4,6]; a, b = split(0, x) count=2; return tanh(concat(a, b))", "tanh"},
    {"join across a split", "x = input f32[4,6]; a, b = split(1, x) count=2; return concat(a, b)", kUnchanged},
    {"a slice of a whole unknown axis", "x = input f32[n,5]; s = strided_slice(shape(x), [0], [1], [1]);"
     "return slice(x, [0,1], concat(s, [2]))", "slice"},
    {"a slice by the size of another axis", "x = input f32[n,m]; s = strided_slice(shape(x), [0], [1], [1]);"
     "return slice(x, [0,0], concat([1], s))", kUnchanged},
    {"a transposed stack", "x = input f32[n,3]; return transpose(pack(x, tanh(x)), [1,0,2])", "tanh pack"},
    {"whose other axes move too", "x = input f32[n,3]; return transpose(pack(x, tanh(x)), [2,0,1])", kUnchanged},
    {"or that has a second user", "x = input f32[n,3]; p = pack(x, tanh(x)); return p, transpose(p, [1,0,2])", kUnchanged},
    {"an index along the moved axis",
     "x = input f32[n,4,3]; return strided_slice(transpose(x, [1,0,2]), [2], [3], [1]) shrink_mask=1", "strided_slice"},
    {"an index along another",
     "x = input f32[2,4,3]; return strided_slice(transpose(x, [2,1,0]), [2], [3], [1]) shrink_mask=1", kUnchanged},
    {"two pads", "x = input f32[4]; return pad(pad(x, [[1,2]], 0.0), [[3,0]])", "pad"},
    {"pads with two values", "x = input f32[4]; return pad(pad(x, [[1,2]], 5.0), [[3,0]])", kUnchanged},
  });
}

TEST(Simplify, Upsampling) {
  ExpectOperators(Simplify, {
    {"repeats along both axes",
     "x = input f32[n,4,5,2]; a = reshape(tile(expand_dims(x, 2), [1,1,3,1,1]), [-1,12,5,2]);"
     "return reshape(tile(expand_dims(a, 3), [1,1,1,2,1]), [-1,12,10,2])", "resize_nearest"},
    {"repeats read as channels",
     "x = input f32[n,4,5,1,2]; return reshape(tile(x, [1,1,1,2,1]), [-1,4,5,4])", kUnchanged},
    {"resizes by fractions",
     "x = input f32[1,4,4,1]; a = resize_nearest(x, [6,6]) half_pixel_centers=true;"
     "return resize_nearest(a, [12,12]) half_pixel_centers=true", kUnchanged},
  });
}

TEST(Simplify, Products) {
  ExpectOperators(Simplify, {
    {"a flattened image keeps its reshape",
     "x = input f32[n,2,3,4]; w = constant f32[3,24] random; return fully_connected(reshape(x, [-1,24]), w)", kUnchanged},
    {"a dense layer on a sequence of unknown length",
     "x = input f32[n,t,4]; w = constant f32[3,4] random; b = constant f32[3] random;"
     "s = concat(strided_slice(shape(x), [0], [2], [1]), [3]);"
     "return add(reshape(fully_connected(reshape(x, [-1,4]), w), s), b)", "fully_connected"},
    {"heads joined for a dense layer",
     "x = input f32[n,5,2,2]; w = constant f32[3,4] random;"
     "return reshape(fully_connected(reshape(x, [-1,4]), w), [-1,5,3])", "reshape fully_connected"},
    {"a transpose of flattened features",
     "x = input f32[n,2,3,4]; w = constant f32[5,24] random;"
     "return fully_connected(reshape(transpose(x, [0,3,1,2]), [-1,24]), w)", "reshape fully_connected"},
    {"a transpose that moves the batch",
     "x = input f32[2,3,4]; w = constant f32[5,8] random;"
     "return fully_connected(reshape(transpose(x, [1,0,2]), [-1,8]), w)", kUnchanged},
    {"a constant matrix",
     "x = input f32[n,3,4]; w = constant f32[1,4,5] random; return batch_matmul(x, w)", "fully_connected"},
    {"a batch of constant matrices",
     "x = input f32[2,3,4]; w = constant f32[2,4,5] random; return batch_matmul(x, w)", kUnchanged},
    {"a constant of higher rank",
     "x = input f32[3,4]; w = constant f32[1,4,5] random; return batch_matmul(x, w)", kUnchanged},
    {"a transposed right side",
     "x = input f32[n,3,4]; return batch_matmul(x, transpose(x, [0,2,1]))", "batch_matmul"},
    {"a transposed batch",
     "x = input f32[3,3,3]; return batch_matmul(x, transpose(x, [1,0,2]))", kUnchanged},
    {"a transposed result",
     "x = input f32[n,3,4]; y = input f32[n,5,4]; p = batch_matmul(x, y) transpose_b=true;"
     "return transpose(p, [0,2,1])", "batch_matmul"},
  });
}

TEST(Simplify, MovesThroughQuantizedWeights) {
  ExpectOperators(Simplify, {
    {"a transpose through ranges for each channel",
     "x = input f32[n,4]; w = constant f32[4,3] random;"
     "q = fake_quant(w, [-1.0,-0.5,-0.2], [1.0,0.5,0.2]); return fully_connected(x, transpose(q, [1,0]))",
     "fake_quant fully_connected"},
    {"a reshape that merges the channels' axis",
     "x = input f32[1,3,3,2]; w = constant f32[2,2,2,3] random;"
     "q = fake_quant(w, [-1.0,-0.5,-0.2], [1.0,0.5,0.2]); return depthwise_conv2d(x, reshape(q, [1,2,2,6]))",
     "fake_quant depthwise_conv2d"},
    {"a reshape that splits it",
     "x = input f32[2,2]; w = constant f32[4] random;"
     "q = fake_quant(w, [-1.0,-0.5,-0.2,-0.1], [1.0,0.5,0.2,0.1]); return add(x, reshape(q, [2,2]))",
     kUnchanged},
    {"a product with stored int8",
     "x = input f32[n,3,3]; w = constant i8[3,2]{0.5:0,0.25:0@1} [1,2,3,4,5,6];"
     "return batch_matmul(x, dequantize(w))", "dequantize fully_connected"},
    {"no scale folds into them",
     "x = input f32[n,4]; w = constant f32[3,4] random;"
     "return mul(fully_connected(x, fake_quant(w, -1.0, 1.0)), 3.0)", kUnchanged},
  });
}
// clang-format on

}  // namespace
}  // namespace flatlite::testing
