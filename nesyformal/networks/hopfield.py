"""The energy of a symmetric network, and Pinkas's translation of it into penalty logic."""

from collections.abc import Sequence
from copy import copy
from fractions import Fraction

from nesyformal.errors import InputError
from nesyformal.logic.formula import Formula
from nesyformal.logic.penalty import Penalty, PenaltySentence
from nesyformal.logic.polynomial import (
    ONE,
    Cube,
    Polynomial,
    atoms_of,
    combined,
    expanded,
    in_order,
    indicators,
    variable,
)
from nesyformal.networks.base import BaseNetwork
from nesyformal.networks.network import Network
from nesyformal.networks.stochastic import StochasticNetwork

MAX_HIDDEN_NEIGHBOURS = 10


def energy(network: BaseNetwork) -> Polynomial:
    """E over the neurons' bits, such that a neuron's sum has the sign of what its firing takes off E.

    For logistic neurons the sum is that amount itself. Raises `InputError` when there is no such E.
    """
    if isinstance(network, Network) and not any(network.linear):
        network = StochasticNetwork(network.neurons)
    if not isinstance(network, StochasticNetwork) or any(u.activation == "bernoulli" for u in network.units):
        raise InputError("this network has no energy function", "use step or logistic neurons")
    slopes = {name: _slope(network, name) for name in network.names if name not in network.held}
    terms: Polynomial = {}
    for name, slope in slopes.items():
        for cube, coefficient in in_order(slope):
            if (name, True) in cube:
                raise InputError(
                    f"the neuron {name!r} reads itself", "a Hopfield network has no self-weights"
                )
            whole = cube | {(name, True)}
            for other in atoms_of(cube):
                if other in slopes and slopes[other].get(whole - {(other, True)}) != coefficient:
                    cause = f"the weights between {name!r} and {other!r} differ in the two directions"
                    raise InputError(cause, "a Hopfield network has symmetric weights")
            terms[whole] = -coefficient
    return terms


def _slope(network: StochasticNetwork, name: str) -> Polynomial:
    unit, (low, high) = network.units[network.index[name]], network.values[network.index[name]]
    factor = Fraction(high - low if unit.activation == "step" else 1, unit.scale)
    parts = [
        (
            weight * factor,
            variable(network.names[source]) if isinstance(source, int) else expanded(indicators(source)[0]),
        )
        for weight, source in unit.terms
    ]
    return combined([(unit.bias * factor, {ONE: 1}), *parts])


def is_hopfield(network: BaseNetwork) -> bool:
    """Whether it has an energy function."""
    try:
        energy(network)
    except InputError:
        return False
    return True


def with_visible(network: BaseNetwork, names: Sequence[str]) -> BaseNetwork:
    shown = copy(network)
    shown.visible = names
    return shown


def least_energy(network: BaseNetwork) -> tuple[Polynomial, list[str]]:
    """Over the hidden neurons, with the neurons that are left. A hidden one stays if it is held or too well tied."""
    terms = energy(network)
    assert isinstance(network, Network | StochasticNetwork)
    terms_of: dict[str, set[Cube]] = {name: set() for name in network.names}
    for cube in terms:
        for name, _ in cube:
            terms_of[name].add(cube)
    for name in reversed(network.names):
        own = {cube: terms[cube] for cube in terms_of[name] if terms.get(cube)}
        others = sorted({atom for cube in own for atom, _ in cube} - {name})
        if network.neurons[name].hidden and name not in network.held and len(others) <= MAX_HIDDEN_NEIGHBOURS:
            for cube, change in combined([(-1, own), (1, _least_over(name, others, own))]).items():
                terms[cube] = terms.get(cube, 0) + change
                for atom, _ in cube:
                    terms_of[atom].add(cube)
            del terms_of[name]
    return combined([(1, terms)]), list(terms_of)


def penalty_knowledge(terms: Polynomial, atoms: Sequence[str]) -> Penalty:
    """Its penalty is the polynomial, up to a constant."""
    sentences = []
    for cube, coefficient in in_order(terms):
        if literals := [Formula.atom(atom, positive=coefficient < 0) for atom in atoms_of(cube)]:
            formula = Formula.join("and" if coefficient < 0 else "or", literals)
            sentences.append(PenaltySentence(abs(Fraction(coefficient)), formula))
    return Penalty(sentences, atoms)


def _least_over(name: str, others: Sequence[str], terms: Polynomial) -> Polynomial:
    """min(0, terms with `name` true), from its table by Möbius inversion."""
    cubes: list[Cube] = [ONE]
    for atom in others:
        cubes += [cube | {(atom, True)} for cube in cubes]
    table = [terms.get(cube | {(name, True)}, 0) for cube in cubes]
    for sign in (1, -1):
        for bit in (1 << position for position in range(len(others))):
            table = [
                entry + sign * table[row ^ bit] if row & bit else entry for row, entry in enumerate(table)
            ]
        table = [min(entry, 0) for entry in table] if sign == 1 else table
    return dict(zip(cubes, table))
