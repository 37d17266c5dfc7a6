"""`type = "stochastic"`: step, bernoulli and logistic neurons that all update at once."""

from nesyformal.formats.networks.finite import neuron_lines, read_neurons
from nesyformal.formats.table import Table
from nesyformal.networks.stochastic import StochasticNetwork


def read(table: Table, asynchronous: bool = False) -> StochasticNetwork:
    table.allow("neurons", "ties", "temperature", "base")
    with neuron_lines(table):
        return StochasticNetwork(
            read_neurons(table), asynchronous=asynchronous, **table.without("neurons").entries
        )
