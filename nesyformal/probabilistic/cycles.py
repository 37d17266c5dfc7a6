"""The least fixed point of atoms that depend on each other, as gates without cycles."""

import heapq
from collections.abc import Mapping
from typing import NamedTuple

from nesyformal.circuit import FALSE, TRUE, Circuit


class Equation(NamedTuple):
    """An unknown is the AND, or else the OR, of some unknowns and of the literal `known`."""

    is_and: bool
    unknowns: frozenset[int]
    known: int


def least_solution(circuit: Circuit, equations: Mapping[int, Equation]) -> dict[int, int]:
    """A literal for each unknown. Listing the equations after those they read, where possible, saves gates."""
    if any(equation.is_and and len(equation.unknowns) > 1 for equation in equations.values()):
        return _by_iteration(circuit, equations)
    return _by_elimination(circuit, equations)


def _by_iteration(circuit: Circuit, equations: Mapping[int, Equation]) -> dict[int, int]:
    """A shortest derivation passes at most once through each unknown that is read ahead of its turn."""
    turns = {name: turn for turn, name in enumerate(equations)}
    ahead = {
        read
        for name, equation in equations.items()
        for read in equation.unknowns
        if turns[read] >= turns[name]
    }
    solution = dict.fromkeys(equations, FALSE)
    for _ in range(len(ahead) + 1):
        for name, (is_and, unknowns, known) in equations.items():
            join = circuit.all_of if is_and else circuit.any_of
            solution[name] = join([known, *map(solution.__getitem__, unknowns)])
    return solution


def _by_elimination(circuit: Circuit, equations: Mapping[int, Equation]) -> dict[int, int]:
    """Gaussian elimination, for x = constant | a & y | b & z | ..., where a term in x itself adds nothing.

    Its gates follow the structure of the graph, and so compile far better than those of iteration.
    """
    constants, terms = {}, {}
    readers: dict[int, set[int]] = {name: set() for name in equations}
    for name, (is_and, unknowns, known) in equations.items():
        constants[name] = FALSE if is_and and unknowns else known
        terms[name] = dict.fromkeys(sorted(unknowns - {name}), known if is_and else TRUE)
        for read in terms[name]:
            readers[read].add(name)

    def fill(name: int) -> int:
        return (len(terms[name]) + 1) * len(readers[name])

    waiting = sorted((fill(name), name) for name in equations)
    order = []
    while waiting:
        _, name = heapq.heappop(waiting)
        if waiting and (fill(name), name) > waiting[0]:
            heapq.heappush(waiting, (fill(name), name))
            continue
        order.append(name)
        for read in terms[name]:
            readers[read].discard(name)
        for reader in sorted(readers[name]):
            factor = terms[reader].pop(name)
            constants[reader] = circuit.any_of((constants[reader], circuit.all_of((factor, constants[name]))))
            for read, further in terms[name].items():
                if read != reader:
                    route = circuit.all_of((factor, further))
                    terms[reader][read] = circuit.any_of((terms[reader].get(read, FALSE), route))
                    readers[read].add(reader)
    solution: dict[int, int] = {}
    for name in reversed(order):
        routes = [circuit.all_of((factor, solution[read])) for read, factor in terms[name].items()]
        solution[name] = circuit.any_of([constants[name], *routes])
    return solution
