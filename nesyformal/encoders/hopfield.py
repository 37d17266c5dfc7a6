"""Pinkas's method: an asynchronous Hopfield network whose least energy over its hidden units is the penalty.

The global minima are the models. Nothing rules out local ones: that is what the claims check.
"""

from fractions import Fraction

from nesyformal.logic.penalty import Penalty
from nesyformal.logic.polynomial import Polynomial, atoms_of, combined, expanded, in_order, indicators
from nesyformal.networks.neuron import Neuron
from nesyformal.networks.stochastic import StochasticNetwork

LOGICS = ("penalty",)


def encode(knowledge: Penalty, ties: str = "random") -> StochasticNetwork:
    """With random ties every global minimum is a limit state, and a run leaves a plateau that has an exit."""
    return StochasticNetwork(symmetric_neurons(knowledge, "step"), asynchronous=True, ties=ties)


def symmetric_neurons(knowledge: Penalty, activation: str) -> dict[str, Neuron]:
    infinite = 1 + sum(sentence.weight or 0 for sentence in knowledge.sentences)
    penalty = combined(
        (infinite if sentence.weight is None else sentence.weight, indicators(sentence.formula)[1])
        for sentence in knowledge.sentences
    )
    # Expanding short cubes lets equal terms merge or cancel; a long one is reduced as it stands.
    penalty = expanded({cube: size for cube, size in penalty.items() if len(cube) <= 3}) | {
        cube: size for cube, size in penalty.items() if len(cube) > 3
    }
    prefix = "h"
    while any(atom.startswith(prefix) and atom[len(prefix) :].isdigit() for atom in knowledge.atoms):
        prefix = "_" + prefix
    hidden: list[str] = []
    parts: list[Polynomial] = []
    for cube, size in in_order(penalty):
        literals = sorted(cube)
        while len(literals) > 2:
            hidden.append(f"{prefix}{len(hidden) + 1}")
            unit = (hidden[-1], True)
            # A reward is collected by the new unit. A cost falls on the shorter cube, and the unit refunds it.
            pulling = literals if size < 0 else literals[:-1]
            parts.append({frozenset({unit, literal}): -2 * abs(size) for literal in pulling})
            parts.append({frozenset({unit}): (2 * len(pulling) - 1) * abs(size)})
            if size > 0:
                parts.append({frozenset({unit, literals[-1]}): 2 * size})
            literals = pulling if size > 0 else []
        parts.append({frozenset(literals): size})

    names = [*knowledge.atoms, *hidden]
    biases: dict[str, int | Fraction] = dict.fromkeys(names, 0)
    weights: dict[str, dict[str, int | Fraction]] = {name: {} for name in names}
    for cube, size in in_order(expanded(combined((1, part) for part in parts))):
        match atoms_of(cube):
            case [name]:
                biases[name] = -size
            case [first, second]:
                weights[first][second] = weights[second][first] = -size
    return {
        name: Neuron(biases[name], weights[name], activation, hidden=position >= len(knowledge.atoms))
        for position, name in enumerate(names)
    }
