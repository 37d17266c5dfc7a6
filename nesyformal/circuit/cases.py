"""A truth table that skips the rows which its first inputs already decide.

Every gate is read as a weighted sum, and a wide threshold as the one sum that it came from. A sum is decided
once enough of its weight is true, or false, which a SAT solver cannot see through an adder.
"""

from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from nesyformal.circuit.gates import TRUE, Circuit, Sum
from nesyformal.clock import check_time
from nesyformal.kernels import compiled

_SLICE = 20_000_000  # weights added, in about a twentieth of a second
_WEIGHT_BITS = 62
_FINISHED, _PAUSED, _ROUNDED = 0, -1, -2


def sums_below(circuit: Circuit, root: int) -> tuple[list[int], dict[int, Sum]]:
    """The inputs and the gates that `root` depends on."""
    inputs: dict[int, None] = {}
    gates: dict[int, Sum] = {}
    pending = [abs(root)]
    while pending:
        node = pending.pop()
        if not (operands := circuit.operands[node]):
            inputs[node] = None
        elif node not in gates:
            gates[node] = circuit.sums.get(node) or ([(1, operand) for operand in operands], len(operands))
            pending += [abs(literal) for _, literal in gates[node][0]]
    return [node for node in inputs if node != TRUE], gates


def true_cases(circuit: Circuit, root: int, order: Sequence[int]) -> Iterator[bytes | None]:
    """Disjoint values for the first inputs of `order`, which together are where `root` is true.

    Gives None after each slice of work. Inputs that `order` lacks go last.
    """
    support, gates = sums_below(circuit, root)
    inputs = [*dict.fromkeys([TRUE, *order, *support])]
    codes = {node: 2 * slot + 1 for slot, node in enumerate([*inputs, *gates])}
    codes.update([(-node, code - 1) for node, code in codes.items()])
    uses: list[list[tuple[int, int]]] = [[] for _ in codes]
    needs = array("q", bytes(8 * len(codes)))
    for node, (terms, bound) in gates.items():
        # Weights round down and bounds up, so rounding can only leave a gate undecided.
        total = sum(weight for weight, _ in terms)
        shift = max(total.bit_length() - _WEIGHT_BITS, 0)
        for sign, need in ((1, bound), (-1, total - bound + 1)):
            needs[codes[sign * node]] = -(-need >> shift)
            for weight, literal in terms:
                uses[codes[sign * literal]].append((codes[sign * node], weight >> shift))
    starts = array("q", accumulate(map(len, uses), initial=0))
    targets, weights = (array("q", [use[side] for own in uses for use in own]) for side in range(2))
    trail, marks = array("q", needs), array("q", needs)
    path = bytearray([1, *bytes(len(inputs) - 1)])
    while True:
        check_time("enumerating cases")
        depth = compiled(_walk)(starts, targets, weights, array("q", needs), codes[root], path, trail, marks)
        if depth == _FINISHED:
            return
        if depth == _PAUSED:
            yield None
            continue
        case = path[:depth] if depth > 0 else path[:]
        if depth > 0 or circuit.evaluate([root], dict(zip(inputs, case)))[0]:
            yield bytes(case[1:])
        if (last := case.rfind(0)) < 0:
            return
        path[last:] = bytes([1, *bytes(len(path) - last - 1)])


def _walk(
    starts: Any, targets: Any, weights: Any, needs: Any, root: int, path: Any, trail: Any, marks: Any
) -> int:
    """Counts `path` up past the cases in which `root` is false. Gives the length of one in which it is true.

    `needs` holds the weight that each literal still lacks to be true, and `trail` the literals that are.
    """
    depth = done = work = 0
    while work < _SLICE:
        marks[depth], trail[done], size = done, 2 * depth + path[depth], done + 1
        depth += 1
        while done < size and trail[done] >> 1 != root >> 1:
            start, end = starts[trail[done]], starts[trail[done] + 1]
            for use in range(start, end):
                before = needs[targets[use]]
                needs[targets[use]] = before - weights[use]
                if 0 < before <= weights[use]:
                    trail[size] = targets[use]
                    size += 1
            done += 1
            work += end - start + 4
        if done == size:
            if depth == len(path):
                return _ROUNDED
            work = min(work, _SLICE - 1)  # a slice ends only after it has got further
            continue
        if trail[done] == root:
            return depth
        depth -= 1
        while path[depth]:
            if depth == 0:
                return _FINISHED
            path[depth] = 0
            depth -= 1
        path[depth] = 1
        while done > marks[depth]:
            done -= 1
            for use in range(starts[trail[done]], starts[trail[done] + 1]):
                needs[targets[use]] += weights[use]
    return _PAUSED
