"""Linear inequalities over literals as gates, exactly, for integer weights of any size.

A decision diagram propagates well in a SAT solver but can be exponential, so past a size an adder takes
over. Both constructions, and the size, are part of the certificate format.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable
from itertools import accumulate

from nesyformal.circuit.gates import FALSE, TRUE, Circuit, Term

_DIAGRAM_NODES_PER_WEIGHT_BIT = 60
_WIDE = 8


def at_least(circuit: Circuit, terms: Iterable[Term], bound: int) -> int:
    """The literal for: the weights of the true literals add up to `bound` or more."""
    merged: dict[int, int] = {}
    for weight, literal in terms:
        if literal < 0:
            bound -= weight
            weight, literal = -weight, -literal
        merged[literal] = merged.get(literal, 0) + weight
    bound -= merged.pop(TRUE, 0)
    bound -= sum(weight for weight in merged.values() if weight < 0)
    if bound <= 0:
        return TRUE
    positive = [
        (min(abs(weight), bound), node if weight > 0 else -node) for node, weight in merged.items() if weight
    ]
    positive.sort(key=lambda term: -term[0])
    total = sum(weight for weight, _ in positive)
    if total < bound:
        return FALSE
    lightest = positive[-1][0]
    if lightest == bound:
        return circuit.any_of(literal for _, literal in positive)
    if total - lightest < bound:
        return circuit.all_of(literal for _, literal in positive)
    gate = _diagram(circuit, positive, bound) or _exceeds(circuit, binary_sum(circuit, positive), bound - 1)
    if len(positive) >= _WIDE:
        circuit.note_sum(gate, positive, bound)
    return gate


def _diagram(circuit: Circuit, terms: list[Term], bound: int) -> int | None:
    """Each node serves a whole interval of bounds for the terms from its level on (Abío et al., 2012)."""
    remaining = list(accumulate((weight for weight, _ in reversed(terms)), initial=0))[::-1]
    beyond = remaining[0] + bound + 1
    # By level: (lowest bound, highest bound, node). Nodes 0 and 1 are false and true.
    levels = [[(-beyond, 0, 1), (total + 1, beyond, 0)] for total in remaining]
    nodes: list[tuple[int, int, int]] = []
    limit = _DIAGRAM_NODES_PER_WEIGHT_BIT * sum(min(weight.bit_length(), 4) for weight, _ in terms)

    def known(level: int, need: int) -> tuple[int, int, int] | None:
        entry = levels[level][bisect_right(levels[level], need, key=lambda entry: entry[0]) - 1]
        return entry if need <= entry[1] else None

    pending = [(0, bound)]
    while pending:
        level, need = pending[-1]
        weight, literal = terms[level]
        without, given = known(level + 1, need), known(level + 1, need - weight)
        if without is None or given is None:
            pending.append((level + 1, need if without is None else need - weight))
            continue
        pending.pop()
        nodes.append((literal, given[2], without[2]))
        if len(nodes) > limit:
            return None
        entry = (max(without[0], given[0] + weight), min(without[1], given[1] + weight), len(nodes) + 1)
        levels[level].insert(bisect_right(levels[level], entry), entry)

    built = [FALSE, TRUE]
    for literal, high, low in nodes:
        same = built[high] == built[low]
        built.append(
            built[low] if same else circuit.any_of((built[low], circuit.all_of((literal, built[high]))))
        )
    return built[-1]


def binary_sum(circuit: Circuit, terms: Iterable[Term]) -> list[int]:
    """The digits, lowest first, of the sum of the true literals' weights, which are not negative."""
    columns: list[deque[int]] = []
    for weight, literal in terms:
        columns += [deque() for _ in range(weight.bit_length() - len(columns))]
        for position in range(weight.bit_length()):
            if weight >> position & 1:
                columns[position].append(literal)
    digits: list[int] = []
    while len(digits) < len(columns):
        column = columns[len(digits)]
        if len(column) > 1 and len(digits) + 1 == len(columns):
            columns.append(deque())
        while len(column) > 1:
            first, second = column.popleft(), column.popleft()
            third = column.popleft() if column else FALSE
            odd = circuit.differ(first, second)
            column.append(circuit.differ(odd, third))
            carry = circuit.any_of((circuit.all_of((first, second)), circuit.all_of((odd, third))))
            columns[len(digits) + 1].append(carry)
        digits.append(column[0] if column else FALSE)
    return digits


def _exceeds(circuit: Circuit, digits: list[int], value: int) -> int:
    """`value` is below the largest sum, so it has no more digits than that."""
    greater = FALSE
    for position, digit in enumerate(digits):
        join = circuit.all_of if value >> position & 1 else circuit.any_of
        greater = join((digit, greater))
    return greater
