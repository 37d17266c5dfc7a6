"""`type = "finite"`, the default: step, linear and formula units that all update at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from nesyformal.formats.table import Table
from nesyformal.networks.network import Network, checked_steps
from nesyformal.networks.neuron import Neuron, NeuronError

_KEY_TYPES = {
    "weights": dict,
    "activation": str,
    "hidden": bool,
    "held": bool,
    "values": list,
    "formula": str,
}


def read(table: Table) -> Network:
    table.allow("neurons", "steps")
    with table.at("steps"):
        steps = checked_steps(table.get("steps", int, 1))
    with neuron_lines(table):
        return Network(read_neurons(table), steps)


def read_neurons(table: Table) -> dict[str, Neuron]:
    listed = table.table("neurons")
    neurons = {}
    for name, entry in listed.entries.items():
        if type(entry) is not dict:
            listed.table(name)
        for key, value in entry.items():
            if type(value) is not _KEY_TYPES.get(key) and key != "bias":
                listed.table(name).allow("bias", *_KEY_TYPES)
                listed.table(name).get(key, _KEY_TYPES[key])
        neurons[name] = Neuron(**entry)
    return neurons


@contextmanager
def neuron_lines(table: Table) -> Iterator[None]:
    """Place a mistake in a neuron at that neuron's line."""
    try:
        yield
    except NeuronError as error:
        raise table.table("neurons").error(error.neuron, error.cause, error.remedy) from None
