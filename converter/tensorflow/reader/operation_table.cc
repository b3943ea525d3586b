// A conformance test compares every row with TensorFlow's registry. Attributes that only say how to
// lock, name or schedule something are left out.
// MSVC takes at most 16,380 bytes in one literal. Past that, go on in a second one.
#include "converter/tensorflow/reader/operations.h"

namespace flatlite {

std::string_view OperationTable() {
  return R"(
AdjustContrastv2 T=float
AdjustHue T=float
AdjustSaturation T=float
All keep_dims=false Tidx=int32
Angle T=complex64 Tout=float
Any keep_dims=false Tidx=int32
ApplyAdagrad update_slots=true
ApplyAdagradV2 update_slots=true
ApplyAdam use_nesterov=false
ApplyMomentum use_nesterov=false
ApproxTopK [values indices] reduction_dimension=-1 recall_target=0.95 is_max_k=true
    reduction_input_size_override=-1 aggregate_to_topk=true
ApproximateEqual tolerance=0.00001
ArgMax Tidx=int32 output_type=int64
ArgMin Tidx=int32 output_type=int64
Assert []
Assign validate_shape=true
AssignAddVariableOp []
AssignSubVariableOp []
AssignVariableOp [] validate_shape=false
AudioSpectrogram magnitude_squared=false
AvgPool data_format='NHWC'
AvgPool3D data_format='NDHWC'
AvgPool3DGrad data_format='NDHWC'
AvgPoolGrad data_format='NHWC'
BatchFunction [out_tensors*Tout]
BatchMatMul adj_x=false adj_y=false grad_x=false grad_y=false
BatchMatMulV2 adj_x=false adj_y=false grad_x=false grad_y=false
BatchMatMulV3 adj_x=false adj_y=false grad_x=false grad_y=false
BatchToSpace Tidx=int32
BatchToSpaceND Tblock_shape=int32 Tcrops=int32
BiasAdd data_format='NHWC'
BiasAddGrad data_format='NHWC'
BlockLSTM [i cs f o ci co h] forget_bias=1.0 cell_clip=3.0 use_peephole=false
BlockLSTMV2 [i cs f o ci co h] cell_clip=0.0 use_peephole=false
BroadcastArgs T=int32
BroadcastGradientArgs [r0 r1] T=int32
BroadcastTo Tidx=int32
CTCGreedyDecoder [decoded_indices decoded_values decoded_shape log_probability] merge_repeated=false
    blank_index=-1 T=float
Case [output*Tout] output_shapes=
Cast Truncate=false
CombinedNonMaxSuppression [nmsed_boxes nmsed_scores nmsed_classes valid_detections]
    pad_per_class=false clip_boxes=true
Complex T=float Tout=complex64
ComplexAbs T=complex64 Tout=float
ConcatOffset [offset*N] shape_type=int32
ConcatV2 Tidx=int32
Conj T=complex64
ConjugateTranspose Tperm=int32
ControlTrigger []
Conv explicit_paddings= data_format='CHANNELS_LAST' dilations= batch_dims=1 groups=1
Conv2D use_cudnn_on_gpu=true explicit_paddings= data_format='NHWC' dilations=1,1,1,1
Conv2DBackpropFilter use_cudnn_on_gpu=true explicit_paddings= data_format='NHWC' dilations=1,1,1,1
Conv2DBackpropInput use_cudnn_on_gpu=true explicit_paddings= data_format='NHWC' dilations=1,1,1,1
Conv2DBackpropInputV2 use_cudnn_on_gpu=true explicit_paddings= data_format='NHWC' dilations=1,1,1,1
Conv3D data_format='NDHWC' dilations=1,1,1,1,1
Conv3DBackpropFilterV2 data_format='NDHWC' dilations=1,1,1,1,1
Conv3DBackpropInput dilations=1,1,1,1,1
Conv3DBackpropInputV2 data_format='NDHWC' dilations=1,1,1,1,1 Tshape=int32
CropAndResize method='bilinear' extrapolation_value=0.0
Cumprod exclusive=false reverse=false Tidx=int32
Cumsum exclusive=false reverse=false Tidx=int32
CumulativeLogsumexp exclusive=false reverse=false Tidx=int32
DataFormatDimMap T=int32 src_format='NHWC' dst_format='NCHW'
DataFormatVecPermute T=int32 src_format='NHWC' dst_format='NCHW'
DenseBincount binary_output=false
DepthToSpace data_format='NHWC'
DepthwiseConv2dNative explicit_paddings= data_format='NHWC' dilations=1,1,1,1
DepthwiseConv2dNativeBackpropFilter explicit_paddings= data_format='NHWC' dilations=1,1,1,1
DepthwiseConv2dNativeBackpropInput explicit_paddings= data_format='NHWC' dilations=1,1,1,1
Dequantize mode='MIN_COMBINED' narrow_range=false axis=-1 dtype=float
DisableCopyOnRead []
DynamicPartition [outputs*num_partitions]
Eig [e v] compute_v=true
Empty init=false
Enter is_constant=false parallel_iterations=10
Equal incompatible_shape_error=true
EuclideanNorm keep_dims=false Tidx=int32
ExpandDims Tdim=int32
ExtractGlimpse centered=true normalized=true uniform_noise=true noise='uniform'
ExtractGlimpseV2 centered=true normalized=true uniform_noise=true noise='uniform'
FFT Tcomplex=complex64
FFT2D Tcomplex=complex64
FFT3D Tcomplex=complex64
FFTND Tcomplex=complex64
FakeQuantWithMinMaxArgs min=-6.0 max=6.0 num_bits=8 narrow_range=false
FakeQuantWithMinMaxVars num_bits=8 narrow_range=false
FakeQuantWithMinMaxVarsPerChannel num_bits=8 narrow_range=false
Fill index_type=int32
FractionalAvgPool [output row_pooling_sequence col_pooling_sequence] pseudo_random=false
    overlapping=false deterministic=false seed=0 seed2=0
FractionalMaxPool [output row_pooling_sequence col_pooling_sequence] pseudo_random=false
    overlapping=false deterministic=false seed=0 seed2=0
FusedBatchNorm [y batch_mean batch_variance reserve_space_1 reserve_space_2] epsilon=0.0001
    exponential_avg_factor=1.0 data_format='NHWC' is_training=true
FusedBatchNormGrad [x_backprop scale_backprop offset_backprop reserve_space_3 reserve_space_4]
    epsilon=0.0001 data_format='NHWC' is_training=true
FusedBatchNormGradV2 [x_backprop scale_backprop offset_backprop reserve_space_3 reserve_space_4]
    epsilon=0.0001 data_format='NHWC' is_training=true
FusedBatchNormGradV3 [x_backprop scale_backprop offset_backprop reserve_space_4 reserve_space_5]
    epsilon=0.0001 data_format='NHWC' is_training=true
FusedBatchNormV2 [y batch_mean batch_variance reserve_space_1 reserve_space_2] epsilon=0.0001
    exponential_avg_factor=1.0 data_format='NHWC' is_training=true
FusedBatchNormV3 [y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3]
    epsilon=0.0001 exponential_avg_factor=1.0 data_format='NHWC' is_training=true
FusedResizeAndPadConv2D resize_align_corners=false
GRUBlockCell [r u c h]
Gather validate_indices=true
GatherNd bad_indices_policy=''
GatherV2 batch_dims=0
HSVToRGB T=float
HashTable use_node_name_sharing=false
HashTableV2 use_node_name_sharing=false
HistogramFixedWidth dtype=int32
IFFT Tcomplex=complex64
IFFT2D Tcomplex=complex64
IFFT3D Tcomplex=complex64
IFFTND Tcomplex=complex64
IRFFT Treal=float Tcomplex=complex64
IRFFT2D Treal=float Tcomplex=complex64
IRFFT3D Treal=float Tcomplex=complex64
IRFFTND Treal=float Tcomplex=complex64
IdentityN [output*T]
If [output*Tout] output_shapes=
Imag T=complex64 Tout=float
ImageProjectiveTransformV2 fill_mode='CONSTANT'
ImageProjectiveTransformV3 fill_mode='CONSTANT'
InTopK T=int32
InTopKV2 T=int32
InitializeTable []
InitializeTableFromTextFile [] vocab_size=-1 delimiter=tab offset=0
InitializeTableFromTextFileV2 [] vocab_size=-1 delimiter=tab offset=0
InitializeTableV2 []
InvertPermutation T=int32
LRN depth_radius=5 bias=1.0 alpha=1.0 beta=0.5 T=float
LSTMBlockCell [i cs f o ci co h] forget_bias=1.0 cell_clip=3.0 use_peephole=false
LeakyRelu alpha=0.2 T=float
LeakyReluGrad alpha=0.2 T=float
LinSpace Tidx=int32
ListDiff [out idx] out_idx=int32
LogMatrixDeterminant [sign log_abs_determinant]
LookupTableImport []
LookupTableImportV2 []
LookupTableInsert []
LookupTableInsertV2 []
LookupTableRemoveV2 []
LowerBound out_type=int32
Lu [lu p] output_idx_type=int32
MatMul transpose_a=false transpose_b=false grad_a=false grad_b=false
MatrixBandPart Tindex=int64
MatrixDiagPartV3 align='RIGHT_LEFT'
MatrixDiagV3 align='RIGHT_LEFT'
MatrixInverse adjoint=false
MatrixSetDiagV3 align='RIGHT_LEFT'
MatrixSolve adjoint=false
MatrixSolveLs fast=true
MatrixTriangularSolve lower=true adjoint=false
Max keep_dims=false Tidx=int32
MaxPool T=float explicit_paddings= data_format='NHWC'
MaxPool3D data_format='NDHWC'
MaxPool3DGrad data_format='NDHWC' T=float TInput=float
MaxPoolGrad explicit_paddings= data_format='NHWC' T=float
MaxPoolGradV2 data_format='NHWC' T=float
MaxPoolV2 T=float data_format='NHWC'
MaxPoolWithArgmax [output argmax] Targmax=int64 include_batch_in_index=false
Mean keep_dims=false Tidx=int32
Merge [output value_index]
Mfcc upper_frequency_limit=4000.0 lower_frequency_limit=20.0 filterbank_channel_count=40
    dct_coefficient_count=13
Min keep_dims=false Tidx=int32
MirrorPad Tpaddings=int32
MirrorPadGrad Tpaddings=int32
Multinomial seed=0 seed2=0 output_dtype=int64
MutableHashTable use_node_name_sharing=false
MutableHashTableV2 use_node_name_sharing=false
NextAfter T=float
NoOp []
NonMaxSuppression iou_threshold=0.5
NonMaxSuppressionV2 T=float T_threshold=float
NonMaxSuppressionV3 T=float T_threshold=float
NonMaxSuppressionV4 [selected_indices valid_outputs] T=float T_threshold=float
    pad_to_max_output_size=false
NonMaxSuppressionV5 [selected_indices selected_scores valid_outputs] T=float
    pad_to_max_output_size=false
NotEqual incompatible_shape_error=true
NthElement reverse=false
OneHot axis=-1 TI=int64
OptionalGetValue [components*output_types]
Pack axis=0
Pad Tpaddings=int32
PadV2 Tpaddings=int32
PartitionedCall [output*Tout]
Placeholder shape=?
PrintV2 []
Prod keep_dims=false Tidx=int32
Qr [q r] full_matrices=false
QuantizeAndDequantize signed_input=true num_bits=8 range_given=false input_min=0.0 input_max=0.0
QuantizeAndDequantizeV2 signed_input=true num_bits=8 range_given=false round_mode='HALF_TO_EVEN'
    narrow_range=false axis=-1
QuantizeAndDequantizeV3 signed_input=true range_given=true narrow_range=false axis=-1
QuantizeAndDequantizeV4 signed_input=true num_bits=8 range_given=false round_mode='HALF_TO_EVEN'
    narrow_range=false axis=-1
QuantizeV2 [output output_min output_max] mode='MIN_COMBINED' round_mode='HALF_AWAY_FROM_ZERO'
    narrow_range=false axis=-1 ensure_minimum_range=0.01
RFFT Treal=float Tcomplex=complex64
RFFT2D Treal=float Tcomplex=complex64
RFFT3D Treal=float Tcomplex=complex64
RFFTND Treal=float Tcomplex=complex64
RGBToHSV T=float
RaggedRange [rt_nested_splits rt_dense_values] T=int32 Tsplits=int64
RandomShuffle seed=0 seed2=0
RandomStandardNormal seed=0 seed2=0
RandomUniform seed=0 seed2=0
RandomUniformInt seed=0 seed2=0
Range Tidx=int32
Real T=complex64 Tout=float
RefEnter is_constant=false parallel_iterations=10
RefMerge [output value_index]
RefSwitch [output_false output_true]
Reshape Tshape=int32
ResizeArea align_corners=false
ResizeBicubic align_corners=false half_pixel_centers=false
ResizeBilinear align_corners=false half_pixel_centers=false
ResizeBilinearGrad align_corners=false half_pixel_centers=false
ResizeNearestNeighbor align_corners=false half_pixel_centers=false
ResizeNearestNeighborGrad align_corners=false half_pixel_centers=false
ResourceGather batch_dims=0 validate_indices=true
ResourceScatterAdd []
ResourceScatterDiv []
ResourceScatterMax []
ResourceScatterMin []
ResourceScatterMul []
ResourceScatterNdAdd [] bad_indices_policy=''
ResourceScatterNdMax [] bad_indices_policy=''
ResourceScatterNdMin [] bad_indices_policy=''
ResourceScatterNdSub [] bad_indices_policy=''
ResourceScatterNdUpdate [] bad_indices_policy=''
ResourceScatterSub []
ResourceScatterUpdate []
ResourceStridedSliceAssign [] begin_mask=0 end_mask=0 ellipsis_mask=0 new_axis_mask=0
    shrink_axis_mask=0
RestoreV2 [tensors*dtypes]
ReverseSequence batch_dim=0 Tlen=int64
ReverseV2 Tidx=int32
ScaleAndTranslate kernel_type='lanczos3' antialias=true
ScatterNd bad_indices_policy=''
ScatterNdAdd bad_indices_policy=''
ScatterNdMax bad_indices_policy=''
ScatterNdMin bad_indices_policy=''
ScatterNdNonAliasingAdd bad_indices_policy=''
ScatterNdSub bad_indices_policy=''
ScatterNdUpdate bad_indices_policy=''
SegmentMaxV2 Tnumsegments=int32
SegmentMinV2 Tnumsegments=int32
SegmentProdV2 Tnumsegments=int32
SegmentSumV2 Tnumsegments=int32
SelfAdjointEigV2 [e v] compute_v=true
Shape out_type=int32
ShapeN [output*N] out_type=int32
Size out_type=int32
SoftmaxCrossEntropyWithLogits [loss backprop]
SpaceToBatch Tpaddings=int32
SpaceToBatchND Tblock_shape=int32 Tpaddings=int32
SpaceToDepth data_format='NHWC'
SparseFillEmptyRows [output_indices output_values empty_row_indicator reverse_index_map]
SparseMatMul transpose_a=false transpose_b=false a_is_sparse=false b_is_sparse=false Ta=float
    Tb=float
SparseReshape [output_indices output_shape]
SparseSegmentMean Tidx=int32 Tsegmentids=int32 sparse_gradient=false
SparseSegmentMeanWithNumSegments Tidx=int32 Tnumsegments=int32 Tsegmentids=int32
    sparse_gradient=false
SparseSegmentSqrtN Tidx=int32 Tsegmentids=int32 sparse_gradient=false
SparseSegmentSqrtNWithNumSegments Tidx=int32 Tnumsegments=int32 Tsegmentids=int32
    sparse_gradient=false
SparseSegmentSum Tidx=int32 Tsegmentids=int32 sparse_gradient=false
SparseSegmentSumWithNumSegments Tidx=int32 Tnumsegments=int32 Tsegmentids=int32
    sparse_gradient=false
SparseSoftmaxCrossEntropyWithLogits [loss backprop] Tlabels=int64
SparseTensorDenseMatMul Tindices=int64 adjoint_a=false adjoint_b=false
SparseToDense validate_indices=true
Split [output*num_split]
SplitV [output*num_split] Tlen=int64
Squeeze squeeze_dims=
StackCloseV2 []
StackPushV2 swap_memory=false
StackV2 stack_name=''
StatefulPartitionedCall [output*Tout]
StatelessCase [output*Tout] output_shapes=
StatelessIf [output*Tout] output_shapes=
StatelessMultinomial Tseed=int64 output_dtype=int64
StatelessRandomGetKeyCounter [key counter] Tseed=int64
StatelessRandomGetKeyCounterAlg [key counter alg] Tseed=int64
StatelessRandomNormal dtype=float T=int32 Tseed=int64
StatelessRandomNormalV2 dtype=float Tshape=int32
StatelessRandomUniform dtype=float T=int32 Tseed=int64
StatelessRandomUniformFullInt dtype=uint64 T=int32 Tseed=int64
StatelessRandomUniformFullIntV2 dtype=uint64 Tshape=int32
StatelessRandomUniformInt Tseed=int64
StatelessRandomUniformIntV2 Tshape=int32
StatelessRandomUniformV2 dtype=float Tshape=int32
StatelessTruncatedNormal dtype=float T=int32 Tseed=int64
StatelessTruncatedNormalV2 dtype=float Tshape=int32
StatelessWhile [output*T] output_shapes= parallel_iterations=10
StridedSlice begin_mask=0 end_mask=0 ellipsis_mask=0 new_axis_mask=0 shrink_axis_mask=0
StridedSliceAssign begin_mask=0 end_mask=0 ellipsis_mask=0 new_axis_mask=0 shrink_axis_mask=0
StridedSliceGrad begin_mask=0 end_mask=0 ellipsis_mask=0 new_axis_mask=0 shrink_axis_mask=0
Sum keep_dims=false Tidx=int32
Svd [s u v] compute_uv=true full_matrices=false
Switch [output_false output_true]
TensorArrayCloseV2 []
TensorArrayCloseV3 []
TensorArrayConcatV2 [value lengths] element_shape_except0=?
TensorArrayConcatV3 [value lengths] element_shape_except0=?
TensorArrayGatherV2 element_shape=?
TensorArrayGatherV3 element_shape=?
TensorArrayV2 element_shape=? dynamic_size=false clear_after_read=true tensor_array_name=''
TensorArrayV3 [handle flow] element_shape=? dynamic_size=false clear_after_read=true
    identical_element_shapes=false tensor_array_name=''
TensorListConcat [tensor lengths] element_shape=?
TensorListConcatV2 [tensor lengths]
TensorListPopBack [output_handle tensor]
TensorListSetItem resize_if_index_out_of_bounds=false
TensorListStack num_elements=-1
TensorScatterAdd bad_indices_policy=''
TensorScatterMax bad_indices_policy=''
TensorScatterMin bad_indices_policy=''
TensorScatterSub bad_indices_policy=''
TensorScatterUpdate bad_indices_policy=''
TensorStridedSliceUpdate begin_mask=0 end_mask=0 ellipsis_mask=0 new_axis_mask=0 shrink_axis_mask=0
Tile Tmultiples=int32
TopK [values indices] sorted=true
TopKV2 [values indices] sorted=true Tk=int32 index_type=int32
Transpose Tperm=int32
TruncatedNormal seed=0 seed2=0
UniformDequantize quantization_axis=-1
UniformQuantize quantization_axis=-1
Unique [y idx] out_idx=int32
UniqueV2 [y idx] Taxis=int64 out_idx=int32
UniqueWithCounts [y idx count] out_idx=int32
UniqueWithCountsV2 [y idx count] Taxis=int64 out_idx=int32
Unpack [output*num] axis=0
UnravelIndex Tidx=int32
UnsortedSegmentMax Tnumsegments=int32
UnsortedSegmentMin Tnumsegments=int32
UnsortedSegmentProd Tnumsegments=int32
UnsortedSegmentSum Tnumsegments=int32
UpperBound out_type=int32
VariableShape out_type=int32
Where T=bool
While [output*T] output_shapes= parallel_iterations=10
WriteFile []
XlaBroadcastHelper [lhs_output rhs_output]
XlaCallModule [output*Tout] dim_args_spec= platforms= function_list= has_token_input_output=false
    disabled_checks=
XlaConvV2 batch_group_count=1
XlaKeyValueSort [sorted_keys sorted_values]
XlaVariadicReduce [output*N]
XlaVariadicReduceV2 [outputs*T]
XlaVariadicSort [outputs*T]
_SwitchN [outputs*num_outs]
)";
}

}  // namespace flatlite
