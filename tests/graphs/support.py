"""Drives the gates and the claims of graph networks and transformers."""

from nesyformal import Claim, Theory
from nesyformal.circuit import quantities
from nesyformal.claims.structures.classifier import Comparison, Question
from nesyformal.context import Context
from tests.first_order.support import decide


def decided(network, text, kind="classifier", **options):
    return decide(Theory(network, None, [Claim(kind, formula=text, **options)]))


def lanes(comparison, samples):
    """The circuit's inputs, with a lane for each list of digits."""
    circuit, values = comparison.circuit, {}
    for (what, elements), digits in zip(comparison.question.inputs.slots(comparison.size), zip(*samples)):
        for level in range(1, max(digits) + 1):
            lane = sum((digit >= level) << number for number, digit in enumerate(digits))
            values[circuit.input(f"{what} {elements} {level}")] = lane
    return values, (1 << len(samples)) - 1


def comparison_of(network, size, **options):
    claim = Claim("classifier", formula="true", **options)
    theory = Theory(network, None, [claim])
    return Comparison(Context(theory, None), Question(theory, claim), size)


def enclosure(comparison, levels, samples):
    arithmetic = quantities.Arithmetic(comparison.unary, levels)
    if levels < 8:
        arithmetic.max_cells = 2 * levels  # so that small inputs meet the code for large ones
    literals = comparison.question.network.literals(arithmetic, comparison.labels, comparison.structure.edges)
    return comparison.circuit.evaluate(literals, *lanes(comparison, samples))


def plain(structure):
    nodes = range(structure.size)
    marks = [{name for name, column in structure.labels.items() if column[u]} for u in nodes]
    return [[v for v in nodes if structure.edges[u][v]] for u in nodes], marks
