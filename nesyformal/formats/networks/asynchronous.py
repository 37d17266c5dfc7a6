"""`type = "asynchronous"`: one neuron updates at a time, as in Hopfield networks and Boltzmann machines."""

from nesyformal.formats.networks import stochastic
from nesyformal.formats.table import Table
from nesyformal.networks.stochastic import StochasticNetwork


def read(table: Table) -> StochasticNetwork:
    return stochastic.read(table, asynchronous=True)
