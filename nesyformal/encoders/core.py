"""The CORE method: three layers of step units that compute T_P in three updates.

Every atom has a visible input neuron and a hidden output neuron. Showing only the inputs is what makes
i(N(x)) = T_P(i(x)) hold from every hidden state: the three layers carry three independent threads.
"""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

from nesyformal.logic.program import Program
from nesyformal.networks.network import Network
from nesyformal.networks.neuron import Neuron

LOGICS = ("program",)

_HALF = Fraction(1, 2)


def encode(program: Program) -> Network:
    prefix = unused_prefix(program.atoms)
    neurons = {atom: Neuron(held=True) for atom in program.atoms}
    clauses: dict[str | None, list[str]] = {atom: [] for atom in program.definitions}
    for number, rule in enumerate(program.rules, 1):
        weights = Counter(rule.positive)
        weights.subtract(rule.negative)
        name = f"{prefix}rule{number}"
        neurons[name] = Neuron(_HALF - len(rule.positive), weights, hidden=True)
        clauses[rule.head].append(name)
    for atom in program.definitions:
        output = f"{prefix}out_{atom}"
        neurons[output] = Neuron(-_HALF, dict.fromkeys(clauses[atom], 1), hidden=True)
        neurons[atom] = Neuron(-_HALF, {output: 1})
    return Network(neurons, steps=3)


def unused_prefix(atoms: Iterable[str]) -> str:
    """Keeps the names of rule and output neurons apart from the atoms."""
    clashing = [atom for atom in atoms if atom.lstrip("_").startswith(("rule", "out_"))]
    return "_" * max((len(atom) - len(atom.lstrip("_")) + 1 for atom in clashing), default=0)
