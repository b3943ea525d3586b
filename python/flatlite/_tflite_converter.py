"""A stand-in for tf.lite.TFLiteConverter."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from ._commands import convert, scratch_folder
from ._errors import UsageError, warn
from ._keywords import ConvertOptions
from ._program import StrPath
from ._reports import ConversionReport
from ._samples import Samples
from ._tflite_settings import TargetSpec, io_type, quantization_options

# Values that ask for what flatlite does anyway. Any other, or any other attribute, is warned of.
_ALWAYS = {
    "allow_custom_ops": False,
    "exclude_conversion_metadata": True,
    "experimental_enable_resource_variables": True,
    "experimental_new_converter": True,
    "experimental_new_dynamic_range_quantizer": True,
    "experimental_new_quantizer": True,
    "unfold_batchmatmul": False,
    "_experimental_lower_tensor_list_ops": True,
    "_experimental_disable_per_channel_quantization_for_dense_layers": False,
}


class TFLiteConverter:
    """Takes the attributes of TensorFlow's converter. Make one with a from_* method.

    `flatlite_options` adds keywords of flatlite.convert, and `report` is its last result.
    """

    def __init__(self, source: Any, selection: ConvertOptions, is_keras: bool = False) -> None:
        self.optimizations: Iterable[Any] = set()
        self.representative_dataset: Any = None
        self.target_spec: Any = TargetSpec()
        self.inference_input_type: Any = "float32"
        self.inference_output_type: Any = "float32"
        self._experimental_disable_per_channel = False
        self.flatlite_options: ConvertOptions = {}
        self.report: ConversionReport | None = None
        self._source = source
        self._selection = selection
        self._is_keras = is_keras
        self._own_attributes = {*vars(self), "_own_attributes"}

    def __setattr__(self, name: str, value: Any) -> None:
        """Defined so that type checkers, too, let scripts set any attribute."""
        super().__setattr__(name, value)

    @classmethod
    def from_saved_model(
        cls,
        saved_model_dir: StrPath,
        signature_keys: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
    ) -> TFLiteConverter:
        selection: ConvertOptions = {}
        if signature_keys:
            selection["signature"] = signature_keys
        if tags is not None:
            selection["tags"] = tags
        return cls(saved_model_dir, selection)

    @classmethod
    def from_keras_model(cls, model: Any) -> TFLiteConverter:
        """convert() has the model export itself as a SavedModel, as Keras can since 2.13."""
        if not hasattr(model, "export"):
            raise UsageError("the model has no export(). Save it, and use from_saved_model")
        return cls(model, {}, is_keras=True)

    @classmethod
    def from_concrete_functions(cls, funcs: Any, trackable_obj: Any = None) -> NoReturn:
        raise UsageError(
            "flatlite reads only SavedModels. Call tf.saved_model.save(obj, folder, "
            "signatures=function), and then from_saved_model(folder)"
        )

    def convert(self) -> bytes:
        """Returns the .tflite file. Raises flatlite.Error."""
        options = self._options()
        calibration = self._calibration(options)
        with scratch_folder() as scratch:
            model = scratch / "saved_model" if self._is_keras else self._source
            if self._is_keras:
                self._source.export(str(model))
            output = scratch / "model.tflite"
            self.report = convert(model, output, calibration=calibration, **options)
            return output.read_bytes()

    def _options(self) -> ConvertOptions:
        for name, value in vars(self).items():
            if name not in self._own_attributes and not (
                name in _ALWAYS and value is _ALWAYS[name]
            ):
                warn(f"{name} = {value!r} has no effect in flatlite")

        has_samples = self.representative_dataset is not None
        options = quantization_options(self.optimizations, self.target_spec, has_samples)
        if (fed := io_type("inference_input_type", self.inference_input_type)) != "float32":
            options["input_type"] = fed
        if (read := io_type("inference_output_type", self.inference_output_type)) != "float32":
            options["output_type"] = read
        if self._experimental_disable_per_channel:
            options["per_tensor"] = "*"
        return {**options, **self._selection, **self.flatlite_options}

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
        return _warning_of_order(dataset())


def _warning_of_order(samples: Iterable[Any]) -> Iterator[Any]:
    """TensorFlow's order of inputs is arbitrary, so a list that suits it may not suit flatlite."""
    for index, sample in enumerate(samples):
        is_list = isinstance(sample, (list, tuple)) and len(sample) > 1
        if index == 0 and is_list and not isinstance(sample[-1], dict):
            warn(
                "representative_dataset yields lists, which flatlite matches to the inputs in the "
                "order of their names. TensorFlow's order may differ: yield {name: array} instead"
            )
        yield sample
