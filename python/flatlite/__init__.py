"""Converts TensorFlow SavedModels to .tflite files and runs them, without TensorFlow."""

from ._commands import convert, inspect, run
from ._errors import (
    BadInputError,
    BudgetError,
    Error,
    FlatliteWarning,
    InternalError,
    MissedBudget,
    RefusedOperation,
    UnsupportedError,
    UsageError,
)
from ._keywords import ConvertOptions, RunOptions
from ._program import program
from ._reports import ConversionReport, Inspection
from ._samples import Samples
from ._tflite_converter import TFLiteConverter
from ._tflite_settings import OpsSet, Optimize, RepresentativeDataset, TargetSpec

__all__ = [
    "BadInputError",
    "BudgetError",
    "ConversionReport",
    "ConvertOptions",
    "Error",
    "FlatliteWarning",
    "Inspection",
    "InternalError",
    "MissedBudget",
    "OpsSet",
    "Optimize",
    "RefusedOperation",
    "RepresentativeDataset",
    "RunOptions",
    "Samples",
    "TFLiteConverter",
    "TargetSpec",
    "UnsupportedError",
    "UsageError",
    "convert",
    "inspect",
    "program",
    "run",
]
