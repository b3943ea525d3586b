"""Builds .tflite files of any form with LiteRT's own schema, as other tools write them."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def table(name, /, **fields):
    """One of the schema's tables, such as table("SVDFOptions", rank=2)."""
    made = getattr(schema, name + "T")()
    for field, value in fields.items():
        assert hasattr(made, field), field
        setattr(made, field, value)
    return made


def _kind_of(made):
    return type(made).__name__.removesuffix("T")


class HandmadeFile:
    """Tensors and operators go to the subgraph that was started last."""

    def __init__(self):
        buffers = [table("Buffer")]
        self.model = table("Model", version=3, operatorCodes=[], subgraphs=[], buffers=buffers)
        self.start_subgraph()

    def start_subgraph(self):
        self.graph = table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self.model.subgraphs.append(self.graph)

    def tensor(self, dtype, shape, scale=None, zero_point=0, **fields):
        made = table("Tensor", shape=list(shape), **fields)
        made.type = getattr(schema.TensorType, str(dtype).upper())
        made.name = f"tensor_{len(self.model.subgraphs)}_{len(self.graph.tensors)}"
        if scale is not None:
            made.quantization = table(
                "QuantizationParameters", scale=[scale], zeroPoint=[zero_point]
            )
        self.graph.tensors.append(made)
        return len(self.graph.tensors) - 1

    def input(self, *description):
        self.graph.inputs.append(self.tensor(*description))
        return self.graph.inputs[-1]

    def output(self, *description):
        self.graph.outputs.append(self.tensor(*description))
        return self.graph.outputs[-1]

    def state(self, *description):
        return self.tensor(*description, isVariable=True)

    def constant(self, array, *levels, shape=None, **fields):
        self.model.buffers.append(table("Buffer", data=np.frombuffer(array.tobytes(), np.uint8)))
        buffer = len(self.model.buffers) - 1
        return self.tensor(array.dtype, shape or array.shape, *levels, buffer=buffer, **fields)

    def operator(self, name, inputs, outputs, options=None, version=1, **fields):
        """A name that is no builtin's is a custom operator's."""
        number = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        code = table("OperatorCode", builtinCode=number, version=version)
        code.deprecatedBuiltinCode = min(number, 127)
        if number == schema.BuiltinOperator.CUSTOM:
            code.customCode = name
        made = table("Operator", inputs=inputs, outputs=outputs, **fields)
        made.opcodeIndex = len(self.model.operatorCodes)
        if options and hasattr(schema.BuiltinOptions, _kind_of(options)):
            made.builtinOptions = options
            made.builtinOptionsType = getattr(schema.BuiltinOptions, _kind_of(options))
        elif options:
            made.builtinOptions2 = options
            made.builtinOptions2Type = getattr(schema.BuiltinOptions2, _kind_of(options))
        self.model.operatorCodes.append(code)
        self.graph.operators.append(made)

    def write(self, path):
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        path.write_bytes(builder.Output())
        return path


def read_model(path):
    return schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
