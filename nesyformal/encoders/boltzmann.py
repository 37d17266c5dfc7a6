"""The Hopfield network of a penalty knowledge base at a positive temperature."""

from nesyformal.encoders.hopfield import symmetric_neurons
from nesyformal.exact import Number
from nesyformal.logic.penalty import Penalty
from nesyformal.networks.stochastic import StochasticNetwork

LOGICS = ("penalty",)


def encode(knowledge: Penalty, temperature: Number = 1, base: Number | None = None) -> StochasticNetwork:
    neurons = symmetric_neurons(knowledge, "logistic")
    return StochasticNetwork(neurons, asynchronous=True, temperature=temperature, base=base)
