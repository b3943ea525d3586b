// Expected values are worked out by hand.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "tests/runtime/reference/kernel_cases.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

TEST(ReferenceMovers, Shapes) {
  ExpectKernelResults({
      {"shape(f32[2,0,3]=0) to=i64", "i64[3]=[2,0,3]"},
      {"rank([[1]])", "2"},
      {"reshape([1,2,3,4], [2,-1])", "[[1,2],[3,4]]"},
      {"expand_dims([1,2], -1)", "[[1],[2]]"},
      {"squeeze([[1],[2]])", "[1,2]"},
      {"fill([3], 1.5)", "[1.5,1.5,1.5]"},
      {"fill([3,1001], i16[]=-2)", "i16[3,1001]=-2"},
      {"range(5, -2, -3)", "[5,2,-1]"},
      {"range(0.0, 1.0, 0.4)", "[0.0,0.4,0.8]"},
      {"broadcast_to([[1],[2]], [2,2,2])", "[[[1,1],[2,2]],[[1,1],[2,2]]]"},
      {"broadcast_shapes([2,1,3], [4,1])", "[2,4,3]"},
      {"bitcast(1.0) to=u8", "u8[4]=[0,0,128,63]"},
  });
}

TEST(ReferenceMovers, JoinsAndParts) {
  ExpectKernelResults({
      {"concat([[1],[2]], i32[2,0]=0, [[3,4],[5,6]]) axis=-1", "[[1,3,4],[2,5,6]]"},
      {"pack([1,2], [3,4]) axis=1", "[[1,3],[2,4]]"},
      {"unpack([[1,2],[3,4]]) axis=1 count=2", "[1,3], [2,4]"},
      {"split(1, [[1,2,3,4],[5,6,7,8]]) count=2", "[[1,2],[5,6]], [[3,4],[7,8]]"},
      {"split_v([1,2,3], [1,0,-1], 0) count=3", "[1], i32[0]=0, [2,3]"},
      {"tile([[1,2]], [2,2])", "[[1,2,1,2],[1,2,1,2]]"},
  });
}

TEST(ReferenceMovers, Reorders) {
  ExpectKernelResults({
      {"reverse([[1,2,3],[4,5,6]], [1])", "[[3,2,1],[6,5,4]]"},
      {"reverse([[1,2,3],[4,5,6]], [0,-1])", "[[6,5,4],[3,2,1]]"},
      {"reverse_sequence([[1,2,3],[4,5,6],[7,8,9]], [2,3,0])", "[[2,1,3],[6,5,4],[7,8,9]]"},
      {"reverse_sequence([[1,2],[3,4]], [1,2]) sequence_axis=0 batch_axis=1", "[[1,4],[3,2]]"},
      {"space_to_depth(i32[1,2,4,1]=[1,2,3,4,5,6,7,8])", "i32[1,1,2,4]=[1,2,5,6,3,4,7,8]"},
      {"depth_to_space(i32[1,1,2,4]=[1,2,5,6,3,4,7,8])", "i32[1,2,4,1]=[1,2,3,4,5,6,7,8]"},
      {"space_to_batch(i32[1,3,1]=[1,2,3], [2], [[1,0]])", "i32[2,2,1]=[0,2,1,3]"},
      {"space_to_batch(i32[2,2,2,1]=[1,2,3,4,5,6,7,8], [2,2], [[0,0],[0,0]])",
       "i32[8,1,1,1]=[1,5,2,6,3,7,4,8]"},
      {"batch_to_space(i32[3,2,1]=[1,4,2,5,3,6], [3], [[1,2]])", "i32[1,3,1]=[2,3,4]"},
  });
}

// The sizes are past one tile, and no multiple of it.
TEST(ReferenceMovers, TransposesInEveryOrder) {
  const Ints dims{3, 35, 2, 41};
  std::vector<int32_t> positions(Product(dims));
  std::iota(positions.begin(), positions.end(), 0);
  const Ints strides{35 * 2 * 41, 2 * 41, 41, 1};
  Ints order{0, 1, 2, 3};
  do {
    const Model model = ModelOf(Cat("x = input i32", dims, "\nreturn transpose(x, ", order, ")"));
    const Tensor y = RunModel(model, {Tensor::Of(dims, positions)})[0];
    for (int64_t i = 0; i < y.size(); ++i) {
      int64_t source = 0;
      for (int64_t axis = 3, rest = i; axis >= 0; rest /= dims[order[axis--]]) {
        source += rest % dims[order[axis]] * strides[order[axis]];
      }
      ASSERT_EQ(y.data<int32_t>()[i], source) << ToString(order);
    }
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST(ReferenceMovers, Pads) {
  ExpectKernelResults({
      {"pad([[1,2]], [[1,0],[0,1]])", "[[0,0,0],[1,2,0]]"},
      {"pad(i32[0]=0, [[1,1]], 7)", "[7,7]"},
      {"pad(i8[1]{0.5:-3}=[9], [[1,1]])", "i8[3]=[-3,9,-3]"},
      {"mirror_pad([[1,2,3],[4,5,6]], [[1,0],[2,1]])",
       "[[6,5,4,5,6,5],[3,2,1,2,3,2],[6,5,4,5,6,5]]"},
      {"mirror_pad([1,2,3], [[3,2]]) symmetric=true", "[3,2,1,1,2,3,3,2]"},
  });
}

TEST(ReferenceMovers, Slices) {
  ExpectKernelResults({
      {"slice([[1,2,3],[4,5,6]], [0,1], [-1,1])", "[[2],[5]]"},
      {"strided_slice([1,2,3,4,5], [-1], [0], [-2]) end_mask=1", "[5,3,1]"},
      {"strided_slice([[1,2],[3,4]], [0,1], [0,2], [1,1]) ellipsis_mask=1 shrink_mask=2", "[2,4]"},
      {"strided_slice([1,2], [0], [2], [2147483647])", "[1]"},
      {"dynamic_update_slice([[1,2,3],[4,5,6]], [[8,9]], [5,-1])", "[[1,2,3],[8,9,6]]"},
      {"matrix_diag([[1,2],[3,4]])", "[[[1,0],[0,2]],[[3,0],[0,4]]]"},
      {"matrix_set_diag([[1,2,3],[4,5,6]], [8,9])", "[[8,2,3],[4,9,6]]"},
  });
}

TEST(ReferenceMovers, Indexes) {
  ExpectKernelResults({
      {"gather([[1,2,3],[4,5,6]], i64[2]=[2,0]) axis=1", "[[3,1],[6,4]]"},
      {"gather([[1,2,3],[4,5,6]], [[2],[1]]) axis=1 batch_dims=1", "[[3],[5]]"},
      {"gather_nd([[1,2],[3,4]], [[1,0],[0,1]])", "[3,2]"},
      {"gather_nd([[1,2],[3,4]], [[1]])", "[[3,4]]"},
      {"embedding_lookup([1], [[1.0,2.0],[3.0,4.0]])", "[[3.0,4.0]]"},
      {"embedding_lookup([1,0], i8[2,2]{0.5,2@0}=[1,2,3,-4]) dequantize=true",
       "[[6.0,-8.0],[0.5,1.0]]"},
      {"scatter_nd([[2],[0],[2]], [1,2,4], [3])", "[2,0,5]"},
      {"one_hot([2,-1,0], 3, 5, 1) axis=0", "[[1,1,5],[1,1,1],[5,1,1]]"},
      {"where([[0.0,2.0],[-1.0,0.0]])", "i64[2,2]=[0,1,1,0]"},
      {"sparse_to_dense([[0,1],[1,0]], [2,2], [5,6], -1)", "[[-1,5],[6,-1]]"},
      {"select([[true],[false]], [1,2], 0)", "[[1,2],[0,0]]"},
      {"select_rows([false,true], [[1,2],[3,4]], [[5,6],[7,8]])", "[[5,6],[3,4]]"},
  });
}

TEST(ReferenceMovers, Strings) {
  ExpectKernelResults({
      {R"(gather(["a","","ccc"], [2,1,2]))", R"(["ccc","","ccc"])"},
      {R"(concat(["a"], ["bb","a"]))", R"(["a","bb","a"])"},
      {R"(reshape(["a","b"], [2,1]))", R"([["a"],["b"]])"},
      {R"(equal(["a","b",""], "b"))", "[false,true,false]"},
      {R"(unique(["b","a","b"]))", R"(["b","a"], [0,1,0])"},
  });
}

// Inference cannot see through abs, so these mistakes are left for the kernels to find.
TEST(ReferenceMovers, RefuseIndicesOutOfRange) {
  ExpectKernelErrors(absl::StatusCode::kDataLoss,
                     {
                         {"gather([1,2], [2])", "index 2 is out of range"},
                         {"gather([1,2], [-1])", "index -1 is out of range"},
                         {"gather(f32[0]=0, [0])", "index 0 is out of range"},
                         {"gather_nd([[1,2]], [[0,2]])", "index 2 is out of range"},
                         {"embedding_lookup([1], i8[1,1]{1}=1) dequantize=true", "index 1"},
                         {"scatter_nd([[3]], [1], [3])", "index 3 is out of range"},
                         {"sparse_to_dense([3], [3], 1, 0)", "index 3 is out of range"},
                         {"reverse_sequence([[1,2]], [3])", "length 3"},
                         {"slice([1,2,3], abs([2]), [2])", "slice"},
                         {"strided_slice([1,2], abs([2]), [3], [1]) shrink_mask=1", "index 2"},
                         {"reverse([1,2], abs([1]))", "axis 1"},
                         {"unsorted_segment_sum([1], [2], 2)", "id 2 is out of range"},
                     });
}

}  // namespace
}  // namespace flatlite::testing
