"""`type = "smooth"`: tanh, sigmoid, relu, linear and step units that all update at once."""

from nesyformal.errors import InputError
from nesyformal.formats.networks.finite import neuron_lines, read_neurons
from nesyformal.formats.table import Table
from nesyformal.networks.smooth import SmoothNetwork

_SETTINGS = ("steps", "slope", "band", "ranges")


def read(table: Table) -> SmoothNetwork:
    table.allow("neurons", *_SETTINGS)
    try:
        with neuron_lines(table):
            return SmoothNetwork(
                read_neurons(table),
                table.get("steps", int, 1),
                slope=table.number("slope", 1),
                band=table.number("band") if "band" in table else None,
                ranges=table.get("ranges", dict, {}),
            )
    except InputError as error:
        if error.file is not None:
            raise
        key = next((key for key in _SETTINGS if error.cause.startswith(key)), None)
        raise table.error(key, error.cause, error.remedy) from None
