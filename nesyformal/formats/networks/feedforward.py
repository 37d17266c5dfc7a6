"""`file = "model.onnx"`: a trained feed-forward network."""

from typing import Any

from nesyformal.formats.files import read_source
from nesyformal.formats.onnx_import import read_onnx
from nesyformal.formats.table import Table
from nesyformal.networks.feedforward import FeedForward, SettingError
from nesyformal.networks.feedforward_inputs import Names

_TYPES: dict[str, type] = {
    "threshold": object,
    "real_outputs": list,
    "values": list,
    "one_hot": list,
    "bounds": dict,
    "epsilon": object,
    "atoms": dict,
    "assume": str,
    "arithmetic": str,
}


def read(table: Table) -> FeedForward:
    table.allow("file", "inputs", "outputs", "data", *_TYPES)
    inputs, outputs = table.names("inputs"), table.names("outputs")
    settings: dict[str, Any] = {key: table.get(key, kind) for key, kind in _TYPES.items() if key in table}
    if not all(isinstance(group, list | str) for group in table.get("one_hot", list, [])):
        raise table.error("one_hot", "a one-hot group is not a list of names", 'write [["red", "green"]]')
    graph = read_onnx(table.file("file"))
    if "data" in table:
        from nesyformal.formats.data_rows import read_rows

        with table.at("inputs"):
            names = Names(inputs, graph.input_size, "input").names
        settings["data"] = read_rows(read_source(table.file("data")), names)
    try:
        return FeedForward(graph, inputs, outputs, **settings)
    except SettingError as error:
        raise table.error(error.key, error.cause, error.remedy) from None
