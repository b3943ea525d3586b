"""A stand-in for tf.lite.TFLiteConverter."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Callable

import numpy as np

from ._commands import LazyInspection, convert_inspected, scratch_folder
from ._errors import UsageError, warn
from ._exporting import (
    DEFAULT_SIGNATURE,
    export_functions,
    export_keras_model,
    function_input_names,
    keras_input_names,
)
from ._inputs import by_shape_and_type
from ._keywords import ConvertOptions
from ._program import StrPath
from ._reports import ConversionReport
from ._samples import Samples
from ._tflite_settings import TargetSpec, io_type, quantization_options

# TensorFlow's defaults for what flatlite has no choice in. Another value is warned of.
_WITHOUT_EFFECT = {
    "allow_custom_ops": False,
    "canonicalizing_inf_as_min_max_float": True,
    "experimental_enable_resource_variables": True,
    "experimental_lower_to_saved_model": True,
    "experimental_new_converter": True,
    "experimental_new_dynamic_range_quantizer": True,
    "experimental_new_quantizer": True,
    "experimental_stablehlo_quantizer_config": None,
    "experimental_use_stablehlo_quantizer": False,
    "legalize_custom_tensor_list_ops": False,
    "serialize_debug_metadata": False,
    "unfold_batchmatmul": False,
    "_experimental_calibrate_only": False,
    "_experimental_default_to_single_batch_in_tensor_list_ops": False,
    "_experimental_disable_fuse_mul_and_fc": False,
    "_experimental_full_integer_quantization_bias_type": None,
    "_experimental_low_bit_qat": False,
    "_experimental_lower_tensor_list_ops": True,
    "_experimental_preserve_assert_op": False,
    "_experimental_reduce_type_precision": False,
    "_experimental_use_buffer_offset": False,
    "_experimental_variable_quantization": False,
}

_DENSE_COMPOSITES = "composite_matmul"  # How the name of each starts.


class TFLiteConverter:
    """Takes the attributes of TensorFlow's converter. Make one with a from_* method.

    `flatlite_options` adds keywords of flatlite.convert, and `report` is its last result.
    """

    def __init__(
        self,
        source: StrPath | Callable[[Path], None],
        selection: ConvertOptions,
        declared_inputs: Sequence[str] = (),
    ) -> None:
        """`source` is a SavedModel, or a function that writes one into a folder."""
        self.optimizations: Any = set()
        self.representative_dataset: Any = None
        self.target_spec: Any = TargetSpec()
        self.inference_input_type: Any = np.float32
        self.inference_output_type: Any = np.float32
        self.exclude_conversion_metadata = False  # flatlite writes none either way.
        self._experimental_disable_per_channel = False
        self._experimental_disable_per_channel_quantization_for_dense_layers = False
        self.flatlite_options: ConvertOptions = {}
        self.report: ConversionReport | None = None
        self._source = source
        self._selection = selection
        self._declared_inputs = list(declared_inputs)
        self._promises_input_order = False
        self._own_attributes = {*vars(self), "_own_attributes"}

    def __setattr__(self, name: str, value: Any) -> None:
        """Defined so that type checkers, too, let scripts set any attribute."""
        super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        if name not in _WITHOUT_EFFECT:
            raise AttributeError(f"TFLiteConverter has no attribute '{name}'")
        return _WITHOUT_EFFECT[name]

    @classmethod
    def from_saved_model(
        cls,
        saved_model_dir: StrPath,
        signature_keys: Collection[str] | None = None,
        tags: Collection[str] | None = None,
    ) -> TFLiteConverter:
        selection: ConvertOptions = {}
        if signature_keys:
            selection["signature"] = signature_keys
        if tags is not None:
            selection["tags"] = tags
        return cls(saved_model_dir, selection)

    @classmethod
    def from_keras_model(cls, model: Any) -> TFLiteConverter:
        """convert() exports it as a SavedModel first."""
        if not hasattr(model, "layers"):
            raise UsageError(f"from_keras_model takes a Keras model, not {type(model).__name__}")
        export = partial(export_keras_model, model)
        return cls(export, {"signature": DEFAULT_SIGNATURE}, keras_input_names(model))

    @classmethod
    def from_concrete_functions(
        cls, funcs: Iterable[Any], trackable_obj: Any = None
    ) -> TFLiteConverter:
        """convert() saves them first, with the object that holds their tables and assets."""
        functions = list(funcs) if np.iterable(funcs) else []
        if not functions or not all(hasattr(each, "captured_inputs") for each in functions):
            raise UsageError("funcs is a list of what get_concrete_function() returns")
        if len({function.graph.name for function in functions}) < len(functions):
            raise UsageError("the functions' names become their signatures', so they must differ")
        # Only in this case does TensorFlow keep the order of the arguments.
        is_ordered = trackable_obj is None and len(functions) == 1
        declared = function_input_names(functions[0]) if is_ordered else []
        converter = cls(partial(export_functions, functions, trackable_obj), {}, declared)
        converter._promises_input_order = is_ordered
        return converter

    def convert(self) -> bytes:
        """Returns the .tflite file. Raises flatlite.Error."""
        for name, value in vars(self).items():
            is_default = name in _WITHOUT_EFFECT and value is _WITHOUT_EFFECT[name]
            if name not in self._own_attributes and not is_default:
                warn(f"{name} = {value!r} has no effect in flatlite")
        with scratch_folder() as scratch:
            source = self._source
            if callable(source):
                source(scratch / "saved_model")
                source = scratch / "saved_model"
            model = LazyInspection(source, {**self._selection, **self.flatlite_options})
            options = self._options(model)
            output = scratch / "model.tflite"
            ordering = partial(by_shape_and_type, declared=self._declared_inputs)
            samples = self._calibration(options)
            self.report = convert_inspected(model, output, {None: samples}, None, ordering, options)
            self._warn_of_input_order(self.report)
            return output.read_bytes()

    def _options(self, model: LazyInspection) -> ConvertOptions:
        options = quantization_options(
            self.optimizations,
            self.target_spec,
            has_samples=self.representative_dataset is not None,
            plain_operators=lambda: {layer["op"] for layer in model.layers()},
        )
        if (fed := io_type("inference_input_type", self.inference_input_type)) != "float32":
            options["input_type"] = fed
        if (read := io_type("inference_output_type", self.inference_output_type)) != "float32":
            options["output_type"] = read
        if self.flatlite_options.get("quantize", options["quantize"]) != "none":
            options["per_tensor"] = self._per_tensor_patterns(model)
        return {**options, **self._selection, **self.flatlite_options}

    def _per_tensor_patterns(self, model: LazyInspection) -> list[str]:
        if self._experimental_disable_per_channel:
            return ["*"]
        # A pattern that matches no layer is an error.
        if self._experimental_disable_per_channel_quantization_for_dense_layers and any(
            layer["composite"].startswith(_DENSE_COMPOSITES) for layer in model.layers()
        ):
            return [f"{_DENSE_COMPOSITES}*"]
        return []

    def _calibration(self, options: ConvertOptions) -> Samples | None:
        dataset = getattr(self.representative_dataset, "input_gen", self.representative_dataset)
        if dataset is None:
            return None
        if options["quantize"] not in ("int8", "int16x8"):
            warn("representative_dataset has no effect, since activations stay in float")
            return None
        options.setdefault("max_samples", 0)  # TensorFlow uses them all.
        if not callable(dataset):
            raise UsageError("representative_dataset is a function that yields samples")
        samples: Samples = dataset
        return samples

    def _warn_of_input_order(self, report: ConversionReport) -> None:
        written = [each["name"] for each in report["file"]["signatures"][0]["inputs"]]
        if self._promises_input_order and len(written) > 1 and written != self._declared_inputs:
            warn(
                f"the file's inputs are {written}, in the order of their names and not of the "
                "function's arguments. Find them by name, or use the signature"
            )
