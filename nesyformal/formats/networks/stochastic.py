"""`type = "stochastic"`: step, bernoulli and logistic neurons that all update at once."""

from nesyformal.formats.network_file import load_network
from nesyformal.formats.networks.finite import neuron_lines, read_neurons
from nesyformal.formats.table import Table
from nesyformal.networks.network import Network
from nesyformal.networks.neuron import Neuron
from nesyformal.networks.stochastic import StochasticNetwork

_OPTIONS = ("ties", "temperature", "base")


def read(table: Table, asynchronous: bool = False) -> StochasticNetwork:
    """With `file`, the neurons of a .json or .bnet network update in this way instead."""
    table.allow("neurons", "file", *_OPTIONS)
    options = table.without("neurons", "file").entries
    for key, value in options.items():
        with table.at(key):  # alone, so that a mistake has its own line
            StochasticNetwork({"x": Neuron()}, **{key: value})
    if "file" not in table:
        with neuron_lines(table):
            return StochasticNetwork(read_neurons(table), asynchronous=asynchronous, **options)
    path = table.file("file")
    # A file that could name another might name itself.
    stored = None if path.lower().endswith(".toml") or not table.path else load_network(path)
    if isinstance(stored, StochasticNetwork):
        options = {key: getattr(stored, key) for key in _OPTIONS} | options
    elif not isinstance(stored, Network) or stored.steps != 1:
        remedy = "in a theory file, name a .bnet or .json network of two-valued neurons, with steps = 1"
        raise table.error("file", "this network cannot update at random", remedy)
    return StochasticNetwork(stored.neurons, asynchronous=asynchronous, **options)
