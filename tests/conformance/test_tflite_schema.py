"""Our .fbs files against the accessors that LiteRT generates from its own schema."""

import re
from pathlib import Path

import pytest
from ai_edge_litert import schema_py_generated as litert

FOLDER = Path(__file__).parents[2] / "schema" / "tflite"
# metadata.fbs describes an attachment, which is no part of that schema.
FILES = ("model.fbs", "operators.fbs")
TEXT = re.sub(r"//.*", "", "".join((FOLDER / file).read_text() for file in FILES))
ENUMS = {
    name: (base, {key: int(value) for key, value in re.findall(r"(\w+) = (\d+)", body)})
    for name, base, body in re.findall(r"(?:enum|union) (\w+)(?: : (\w+))? \{(.*?)\}", TEXT, re.S)
}
UNIONS = set(re.findall(r"union (\w+)", TEXT))
TABLES = dict(re.findall(r"table (\w+) \{(.*?)\}", TEXT, re.S))
WIRE_TYPES = {
    "bool": "Bool",
    "byte": "Int8",
    "ubyte": "Uint8",
    "int": "Int32",
    "uint": "Uint32",
    "long": "Int64",
    "ulong": "Uint64",
    "float": "Float32",
}
SIZES = {"bool": 1, "ubyte": 1, "ushort": 2, "int": 4, "float": 4, "long": 8}


class Recorder:
    """Stands in for a FlatBuffers builder, to learn what a generated function asks of it."""

    def __getattr__(self, method):
        return lambda *arguments: setattr(self, "call", (method, *arguments))


def asked_of_builder(function, argument=0):
    recorder = Recorder()
    getattr(litert, function)(recorder, argument)
    return recorder.call


def fields_of(table):
    """Each field's name, type and default, in the order of their numbers."""
    for name, kind, default in re.findall(r"(\w+): (\S+?)(?: = (\w+))?[ ;]", TABLES[table]):
        if kind in UNIONS:  # It takes two numbers: its tag's, then its table's.
            yield f"{name}_type", "ubyte", 0
        words = {"": 0, "true": 1} | ENUMS.get(kind, ("", {}))[1]
        yield name, kind, words[default] if default in words else int(default)


@pytest.mark.parametrize("name", ENUMS)
def test_enum_values_agree(name):
    ours = ENUMS[name][1]
    assert ours
    assert ours == {key: getattr(getattr(litert, name), key) for key in ours}


@pytest.mark.parametrize("table", sorted(TABLES))
def test_field_numbers_types_and_defaults_agree(table):
    fields = list(fields_of(table))
    assert hasattr(litert, table)
    assert len(fields) >= TABLES[table].count(";")
    for number, (name, kind, default) in enumerate(fields):
        if name.startswith("unused_"):
            assert name == f"unused_{number}"
            continue
        field = "".join(word.capitalize() for word in name.split("_"))
        wire = WIRE_TYPES.get(ENUMS.get(kind, (kind,))[0], "UOffsetTRelative")
        method, slot, _, their_default = asked_of_builder(f"{table}Add{field}")
        assert (method, slot, their_default) == (
            f"Prepend{wire}Slot",
            number,
            default,
        ), name
        if kind.startswith("["):
            element_size = asked_of_builder(f"{table}Start{field}Vector")[1]
            assert element_size == SIZES.get(kind[1:-1], 4), name
