"""The energy of a symmetric network, and Pinkas's translation of it into penalty logic."""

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

MAX_HIDDEN_NEIGHBOURS = 16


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


def penalty_knowledge(network: BaseNetwork, keep_hidden: bool = False) -> Penalty:
    """Its penalty is the least energy over the hidden neurons, up to a constant."""
    terms = energy(network)
    assert isinstance(network, Network | StochasticNetwork)
    for name in network.held:
        cause = f"the neuron {name!r} is held, so the network does not minimise the energy over it"
        raise InputError(cause, "give it symmetric weights, or fold its value into the biases")
    shown = network.names if keep_hidden else network.visible
    for name in [name for name in network.names if network.neurons[name].hidden and not keep_hidden]:
        own = {cube: terms.pop(cube) for cube in [cube for cube in terms if (name, True) in cube]}
        terms = combined([(1, terms), (1, _least_over(name, own))])
    sentences = []
    for cube, coefficient in in_order(terms):
        atoms = [Formula.atom(atom, positive=coefficient < 0) for atom in atoms_of(cube)]
        if atoms:
            formula = Formula.join("and" if coefficient < 0 else "or", atoms) if len(atoms) > 1 else atoms[0]
            sentences.append(PenaltySentence(Fraction(abs(coefficient)), formula))
    return Penalty(sentences, shown)


def _least_over(name: str, terms: Polynomial) -> Polynomial:
    """min(0, terms with `name` true), from its table by Möbius inversion."""
    others = sorted({atom for cube in terms for atom, _ in cube} - {name})
    if len(others) > MAX_HIDDEN_NEIGHBOURS:
        cause = f"the hidden neuron {name!r} is tied to over {MAX_HIDDEN_NEIGHBOURS} others"
        raise InputError(cause, "make it visible, so that it gets an atom")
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
