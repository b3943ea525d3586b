"""Our .proto file and our table of operations, against what TensorFlow installs."""

import re
import subprocess

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor import FieldDescriptor
from harness import ROOT
from tensorflow.compiler.xla import xla_data_pb2
from tensorflow.core.protobuf import tensor_bundle_pb2, trackable_object_graph_pb2
from tensorflow.python.framework import op_def_registry

ROOTS = {
    "SavedModel": descriptor_pool.Default().FindMessageTypeByName("tensorflow.SavedModel"),
    "BundleHeaderProto": tensor_bundle_pb2.BundleHeaderProto.DESCRIPTOR,
    "BundleEntryProto": tensor_bundle_pb2.BundleEntryProto.DESCRIPTOR,
    "TrackableObjectGraph": trackable_object_graph_pb2.TrackableObjectGraph.DESCRIPTOR,
    "ConvolutionDimensionNumbers": xla_data_pb2.ConvolutionDimensionNumbers.DESCRIPTOR,
    "DotDimensionNumbers": xla_data_pb2.DotDimensionNumbers.DESCRIPTOR,
    "GatherDimensionNumbers": xla_data_pb2.GatherDimensionNumbers.DESCRIPTOR,
    "ScatterDimensionNumbers": xla_data_pb2.ScatterDimensionNumbers.DESCRIPTOR,
}
# These only say how to lock, name, schedule or report something.
IGNORED_ATTRIBUTES = {"use_locking", "container", "shared_name"}
IGNORED_DEFAULTS_OF = re.compile("Assert|BatchFunction|Copy|PrintV2|.*PartitionedCall")


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    compiled = tmp_path_factory.mktemp("schema") / "descriptors"
    folder = ROOT / "schema" / "savedmodel"
    command = ["protoc", f"-I{folder}", "--include_imports", f"-o{compiled}", "saved_model.proto"]
    subprocess.run(command, check=True)
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file:
        pool.Add(file)
    return pool.FindFileByName("saved_model.proto")


def encoding_of(field):
    kind = FieldDescriptor.TYPE_BYTES if field.type == FieldDescriptor.TYPE_STRING else field.type
    return field.number, kind, field.label, field.default_value or None


def values_of(enum):
    return {value.name: value.number for value in enum.values}


def test_every_field_and_enum_agrees(ours):
    pending = [(ours.message_types_by_name[name], theirs) for name, theirs in ROOTS.items()]
    seen = set()
    while pending:
        message, theirs = pending.pop()
        if (message.full_name, theirs.full_name) in seen:
            continue
        seen.add((message.full_name, theirs.full_name))
        for field in message.fields:
            other = theirs.fields_by_name[field.name]
            assert encoding_of(field) == encoding_of(other), field.full_name
            if field.enum_type:
                assert values_of(field.enum_type) == values_of(other.enum_type), field.full_name
            if field.message_type:
                pending.append((field.message_type, other.message_type))

    declared = list(ours.message_types_by_name.values())
    for message in declared:
        declared.extend(message.nested_types)
    assert {message.full_name for message in declared} <= {name for name, _ in seen}


def read_table():
    """{operation: (outputs or None, {attribute: text of its default})}"""
    source = (ROOT / "converter/tensorflow/reader" / "operation_table.cc").read_text()
    text = re.search(r'R"\(\n(.*)\n\)"', source, re.S)[1].replace("\n    ", " ")
    rows = {}
    for name, brackets, rest in re.findall(r"^(\w+)(?: (\[.*?\]))?(.*)$", text, re.M):
        outputs = brackets[1:-1].split() if brackets else None
        rows[name] = outputs, dict(word.split("=") for word in rest.split(" ") if word)
    return rows


def read_imported_operations():
    folder = ROOT / "converter/tensorflow/importer"
    text = "".join(file.read_text() for file in folder.rglob("*.cc"))
    return {name for name in re.findall(r'\{"([A-Z]\w+)", [^"]', text) if op_def_registry.get(name)}


def same_default(text, default):
    kind = default.WhichOneof("value")
    if kind == "list":
        lists = [list(values) for _, values in default.list.ListFields()]
        return text == ",".join(str(value) for values in lists for value in values)
    if kind == "f":
        return ("." in text or text == "-inf") and np.float32(text) == default.f
    spellings = {
        "b": lambda: str(default.b).lower(),
        "i": lambda: str(default.i),
        "s": lambda: "tab" if default.s == b"\t" else f"'{default.s.decode()}'",
        "shape": lambda: "?" if default.shape.unknown_rank else None,
        "type": lambda: {"float32": "float"}.get(name := tf.as_dtype(default.type).name, name),
    }
    return text == spellings[kind]()


def disagreements(name, outputs, defaults):
    definition = op_def_registry.get(name)
    theirs = [
        "*".join(filter(None, [output.name, output.number_attr, output.type_list_attr]))
        for output in definition.output_arg
    ]
    if outputs != (None if len(theirs) == 1 and "*" not in theirs[0] else theirs):
        yield f"{name} has the outputs {theirs}"
    known = {a.name: a.default_value for a in definition.attr if a.HasField("default_value")}
    if IGNORED_DEFAULTS_OF.match(name):
        known = {}
    for key in sorted((set(known) | set(defaults)) - IGNORED_ATTRIBUTES):
        if key not in known or key not in defaults or not same_default(defaults[key], known[key]):
            yield f"{name}.{key} defaults to {known.get(key)}"


def test_table_of_operations_agrees_with_the_registry():
    imported = read_imported_operations()
    assert len(imported) > 200
    rows = dict.fromkeys(imported, (None, {})) | read_table()
    found = [line for name, row in sorted(rows.items()) for line in disagreements(name, *row)]
    assert not found, "\n".join(found)
