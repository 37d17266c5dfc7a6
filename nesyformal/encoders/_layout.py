"""What the encoders of programs share: names for hidden neurons, and the three layers of CORE and CILP.

Every atom has a visible input neuron and a hidden output neuron. Showing only the inputs is what makes
i(N(x)) = T_P(i(x)) hold from every hidden state: the three layers carry three independent threads.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from math import ceil

from nesyformal.logic.program import Program
from nesyformal.logic.rules import Rule
from nesyformal.networks.neuron import Neuron


def three_layers(
    program: Program,
    held: Callable[[], Neuron],
    clause: Callable[[Rule], Neuron],
    output: Callable[[list[str]], Neuron],
    copy: Callable[[str], Neuron],
) -> dict[str, Neuron]:
    """The callbacks make an open input, a rule's neuron, an atom's output from its rules, and its input."""
    prefix = unused_prefix(program.atoms)
    neurons = {atom: held() for atom in program.atoms}
    clauses: dict[str | None, list[str]] = {atom: [] for atom in program.definitions}
    for number, rule in enumerate(program.rules, 1):
        name = f"{prefix}rule{number}"
        neurons[name] = clause(rule)
        clauses[rule.head].append(name)
    for atom in program.definitions:
        name = f"{prefix}out_{atom}"
        neurons[name] = output(clauses[atom])
        neurons[atom] = copy(name)
    return neurons


def signed_counts(rule: Rule) -> dict[str, int]:
    """Repeated literals add up, and `a, not a` cancels: overwriting either would change the rule."""
    counts: dict[str, int] = {}
    for atom in rule.positive:
        counts[atom] = counts.get(atom, 0) + 1
    for atom in rule.negative:
        counts[atom] = counts.get(atom, 0) - 1
    return counts


def widest_gate(program: Program) -> int:
    """The most literals in a body, or rules for an atom."""
    bodies = [len(rule.positive) + len(rule.negative) for rule in program.rules]
    return max([1, *bodies, *map(len, program.definitions.values())])


def with_margin(least: Fraction) -> Fraction:
    """A short decimal at least 1% above a positive bound, which leaves room for a run in float32."""
    unit = Fraction(1, 100)
    while unit * 100 > least:
        unit /= 10
    return ceil(least * Fraction(101, 100) / unit) * unit


def unused_prefix(atoms: Iterable[str]) -> str:
    """Keeps the names of rule and output neurons apart from the atoms."""
    clashing = [atom for atom in atoms if atom.lstrip("_").startswith(("rule", "out_"))]
    return "_" * max((len(atom) - len(atom.lstrip("_")) + 1 for atom in clashing), default=0)
