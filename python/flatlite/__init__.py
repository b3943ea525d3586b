"""Converts TensorFlow SavedModels to .tflite files and runs them, without TensorFlow."""

from ._commands import bench, compare, convert, inspect, run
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
from ._interpreter import Interpreter, SignatureRunner
from ._keywords import BenchOptions, CompareOptions, ConvertOptions, RunOptions
from ._program import program
from ._reports import Accuracy, Benchmark, ConversionReport, Inspection
from ._samples import Samples
from ._tflite_converter import TFLiteConverter
from ._tflite_settings import OpsSet, Optimize, RepresentativeDataset, TargetSpec

__all__ = [
    "Accuracy",
    "BadInputError",
    "BenchOptions",
    "Benchmark",
    "BudgetError",
    "CompareOptions",
    "ConversionReport",
    "ConvertOptions",
    "Error",
    "FlatliteWarning",
    "Inspection",
    "InternalError",
    "Interpreter",
    "MissedBudget",
    "OpsSet",
    "Optimize",
    "RefusedOperation",
    "RepresentativeDataset",
    "RunOptions",
    "Samples",
    "SignatureRunner",
    "TFLiteConverter",
    "TargetSpec",
    "UnsupportedError",
    "UsageError",
    "bench",
    "compare",
    "convert",
    "inspect",
    "program",
    "run",
]
