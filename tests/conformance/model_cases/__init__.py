"""Whole models, by name. Each is a function that writes a SavedModel into a folder."""

from . import control_flow, export_styles, random_flow, recurrent, state

CASES = {
    f"{module.__name__.rpartition('.')[2]}/{name}": export
    for module in (export_styles, control_flow, random_flow, recurrent, state)
    for name, export in module.CASES.items()
}
