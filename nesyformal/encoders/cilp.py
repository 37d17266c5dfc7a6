"""CILP: the three layers of CORE with tanh units, so that the network can be trained.

With h(z) = tanh(βz/2), every neuron stays at |x| ≥ A_min and the signs follow T_P, provided that
(M − 1)/(M + 1) < A_min < 1 and W ≥ (2/β) ln((1 + A_min)/(1 − A_min)) / (M(A_min − 1) + A_min + 1), where M is the
most literals in a body or rules for an atom. The network declares that band, for the checker to prove.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache

from nesyformal.encoders._layout import signed_counts, three_layers, widest_gate, with_margin
from nesyformal.errors import InputError
from nesyformal.exact import Number, exact
from nesyformal.logic.program import Program
from nesyformal.networks.neuron import Neuron
from nesyformal.networks.smooth import SmoothNetwork
from nesyformal.networks.smooth_exact import input_needed

LOGICS = ("program",)


def clause_bias(literals: int) -> Fraction:
    """In units of (1 + A_min) W."""
    return Fraction(1 - literals, 2)


def output_bias(rules: int) -> Fraction:
    """In units of (1 + A_min) W."""
    return Fraction(rules - 1, 2)


def least_weight(width: int, a_min: Fraction, beta: Fraction) -> Fraction:
    """Just above the bound on W."""
    room = width * (a_min - 1) + a_min + 1
    if room <= 0:
        cause = f"a_min is too small for a program with {width} literals in a body or rules for an atom"
        raise InputError(cause, f"give more than {Fraction(width - 1, width + 1)}, or leave it out")
    return 4 * input_needed("tanh", a_min) / beta / room


def encode(
    program: Program,
    a_min: Number | None = None,
    weight: Number | None = None,
    beta: Number = 1,
    steps: int = 3,
) -> SmoothNetwork:
    """A `weight` is used as given, even below its bound, so that the checker can show what goes wrong."""
    width, steepness = widest_gate(program), exact(beta)
    band = round(Fraction(width, width + 1), len(str(width)) + 1) if a_min is None else exact(a_min)
    if not 0 < band < 1 or steepness <= 0 or (weight is not None and exact(weight) <= 0):
        raise InputError(
            "CILP needs 0 < a_min < 1, and a positive beta and weight", "leave them out to have them chosen"
        )
    size = with_margin(least_weight(width, band, steepness)) if weight is None else exact(weight)
    times = cache(lambda count: count * size)
    clause = cache(lambda literals: clause_bias(literals) * (1 + band) * size)
    output = cache(lambda rules: output_bias(rules) * (1 + band) * size)

    def unit(bias: Fraction, counts: Mapping[str, int]) -> Neuron:
        return Neuron(bias, {source: times(count) for source, count in counts.items()}, "tanh", hidden=True)

    neurons = three_layers(
        program,
        held=lambda: Neuron(activation="tanh", held=True),
        clause=lambda rule: unit(clause(len(rule.positive) + len(rule.negative)), signed_counts(rule)),
        output=lambda clauses: unit(output(len(clauses)), dict.fromkeys(clauses, 1)),
        copy=lambda source: Neuron(0, {source: 1}, "linear"),
    )
    return SmoothNetwork(neurons, steps, slope=steepness / 2, band=band)
