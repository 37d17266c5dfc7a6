"""A ground Markov logic network as its Gibbs sampler: P(x) is proportional to base^(−penalty(x) / temperature).

An atom's sum is the penalty that it saves by being true. Weights come from formulas, so there are no hidden
units to distort the distribution.
"""

from collections import defaultdict
from fractions import Fraction

from nesyformal.errors import InputError, located
from nesyformal.exact import Number
from nesyformal.logic.formula import Formula
from nesyformal.logic.penalty import Penalty
from nesyformal.logic.polynomial import combined, in_order, indicators
from nesyformal.networks.neuron import Neuron
from nesyformal.networks.stochastic import StochasticNetwork

LOGICS = ("penalty",)


def encode(knowledge: Penalty, temperature: Number = 1, base: Number | None = None) -> StochasticNetwork:
    failures = []
    for sentence in knowledge.sentences:
        with located(sentence.file, sentence.line):
            if sentence.weight is None:
                cause = "an infinite weight would cut the Gibbs sampler's states apart"
                raise InputError(cause, "give the sentence a large finite weight")
            failures.append((sentence.weight, indicators(sentence.formula)[1]))
    sums: dict[str, dict[str, Fraction]] = {atom: defaultdict(Fraction) for atom in knowledge.atoms}
    biases = dict.fromkeys(knowledge.atoms, Fraction(0))
    for cube, size in in_order(combined(failures)):
        for atom, sign in cube:
            saved = -size if sign else size
            others = sorted(cube - {(atom, sign)})
            if len(others) > 1:
                sums[atom][str(Formula.join("and", [Formula.atom(*other) for other in others]))] += saved
                continue
            if not others or not others[0][1]:
                biases[atom] += saved
            for other, positive in others:
                sums[atom][other] += saved if positive else -saved
    neurons = {atom: Neuron(biases[atom], dict(sums[atom]), "logistic") for atom in knowledge.atoms}
    return StochasticNetwork(neurons, asynchronous=True, temperature=temperature, base=base)
