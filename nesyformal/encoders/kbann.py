"""KBANN (Proposition 4.2): a feed-forward network with a neuron for each atom of an acyclic program.

An atom with one rule is the AND of its body; one with more is the OR of a hidden neuron for each. That is
exact for step units. Sigmoid units are off by up to some ε, which a gate with M inputs adds up, so they need
ω (1/2 − Mε) ≥ ln((1 − ε)/ε). The customary ω = 4 meets this for no ε, even when M = 1.
"""

from fractions import Fraction
from functools import cache

from nesyformal.encoders._layout import signed_counts, unused_prefix, widest_gate, with_margin
from nesyformal.errors import InputError, suggest
from nesyformal.exact import Number, exact
from nesyformal.graphs import acyclic_order
from nesyformal.logic.program import Program
from nesyformal.logic.rules import Rule
from nesyformal.networks.network import Network
from nesyformal.networks.neuron import Neuron
from nesyformal.networks.smooth import SmoothNetwork
from nesyformal.networks.smooth_exact import input_needed

LOGICS = ("program",)

_ACTIVATIONS = ("step", "sigmoid")
_USUAL_OMEGA = 4


def encode(
    program: Program, activation: str = "step", omega: Number | None = None, steps: int = 1
) -> Network | SmoothNetwork:
    """An `omega` is used as given. A sigmoid network declares a band only if its ω is large enough for one."""
    if activation not in _ACTIVATIONS:
        raise InputError(f"KBANN has no {activation!r} units", suggest(str(activation), _ACTIVATIONS))
    if omega is not None and exact(omega) <= 0:
        raise InputError(f"omega is {omega}", "give a positive weight, or leave it out")
    _require_acyclic(program)
    if activation == "step":
        return Network(_neurons(program, activation, exact(omega or _USUAL_OMEGA)), steps)
    least, band = _lightest_band(widest_gate(program))
    weight = with_margin(least) if omega is None else exact(omega)
    return SmoothNetwork(_neurons(program, activation, weight), steps, band=band if weight >= least else None)


def _lightest_band(width: int) -> tuple[Fraction, Fraction]:
    """The smallest sound ω, which trains best, and its band 1 − ε."""
    errors = [Fraction(digits, 10 ** (len(str(width)) + 2)) for digits in range(1, 500)]
    half = Fraction(1, 2)
    return min(
        (input_needed("sigmoid", 1 - error) / (half - width * error), 1 - error)
        for error in errors[:20] + errors[29::10]
        if width * error < half and 10 * error <= 1
    )


def _neurons(program: Program, activation: str, omega: Fraction) -> dict[str, Neuron]:
    times = cache(lambda halves: omega * halves / 2)

    def conjunction(rule: Rule, hidden: bool) -> Neuron:
        weights = {atom: times(2 * count) for atom, count in signed_counts(rule).items()}
        return Neuron(times(1 - 2 * len(rule.positive)), weights, activation, hidden)

    prefix = unused_prefix(program.atoms)
    neurons = {atom: Neuron(held=True) for atom in program.atoms}
    clauses: dict[str, list[str]] = {
        atom: [] for atom, rules in program.definitions.items() if len(rules) != 1
    }
    for number, rule in enumerate(program.rules, 1):
        if rule.head in clauses:
            neurons[f"{prefix}rule{number}"] = conjunction(rule, hidden=True)
            clauses[rule.head].append(f"{prefix}rule{number}")
        else:
            neurons[rule.head or ""] = conjunction(rule, hidden=False)
    for atom, names in clauses.items():
        neurons[atom] = Neuron(times(-1), dict.fromkeys(names, omega), activation)
    return neurons


def _require_acyclic(program: Program) -> None:
    index = {atom: position for position, atom in enumerate(program.atoms)}
    reads = [
        {
            index[atom]
            for rule in program.definitions.get(head, ())
            for atom in (*rule.positive, *rule.negative)
        }
        for head in program.atoms
    ]
    if stuck := set(index.values()).difference(acyclic_order(reads)):
        seen, position = set(), min(stuck)
        while position not in seen:
            seen.add(position)
            position = min(reads[position] & stuck)
        atom = program.atoms[position]
        raise InputError(
            f"KBANN needs an acyclic program, but {atom!r} depends on itself",
            'use the "core" or "cilp" encoder',
            program.file,
            program.definitions[atom][0].line,
        )
