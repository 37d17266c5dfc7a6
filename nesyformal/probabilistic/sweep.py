"""The probabilities of gates by one sweep over the variables: the forward-backward algorithm.

A state has a bit for each AND that has some but not all of its operands: whether one of them was false. Only states
that occur are kept, so the cost follows the width of the program. Chains, grids and most Bayesian networks are
narrow, even where their compiled circuits are large.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from nesyformal.circuit import FALSE, TRUE, Circuit

_MOST_STATES = 4_000_000  # in all steps together; each takes about 200 bytes


@dataclass(frozen=True)
class Question:
    circuit: Circuit
    queries: Sequence[int]
    evidence: int
    chances: Mapping[int, tuple[Decimal, Decimal]]  # that a variable is true, and that it is false


def sweep(question: Question, widest: int) -> dict[int, Decimal] | None:
    """The probability of each query together with the evidence.

    Gives None if a step has over `widest` states. No one order suits every program, so the narrowest goes next.
    """
    circuit = question.circuit
    observed = _conjuncts(circuit, question.evidence)
    if FALSE in observed:
        return dict.fromkeys(question.queries, Decimal(0))
    roots = sorted({abs(root) for root in (*question.queries, *observed)} - {TRUE})
    cone = circuit.cone(roots)
    orders = cone, _shallowest_first(circuit, roots, cone)
    attempts = [_Attempt(_steps(question, observed, order)) for order in orders]
    while (attempt := min(attempts, key=lambda each: each.width)).width <= widest:
        if not attempt.advance():
            return attempt.finish(question.queries)
        if sum(each.states for each in attempts) > _MOST_STATES:
            break
    return None


class _Move(NamedTuple):
    bits: int
    chance: Decimal
    true: frozenset[int]  # the queries that it makes true


class _Node(NamedTuple):
    number: int
    bit: int  # which it reads and frees; 0 for a variable
    if_true: int  # the bits that it sets
    if_false: int


class _Step(dict[int, list[_Move]]):
    """Sets one variable, and with it some gates. Maps the bits of a state within `reads` to the moves from there."""

    def __init__(self, chances: tuple[Decimal, Decimal], queries: set[int], excluded: set[int]):
        self.chances, self.queries, self.excluded = chances, queries, excluded
        self.nodes: list[_Node] = []
        self.reads = 0

    def __missing__(self, start: int) -> list[_Move]:
        moves: dict[tuple[int, frozenset[int]], Decimal] = defaultdict(Decimal)
        for value, chance in zip((True, False), self.chances):
            bits, literals = start, set()
            for number, bit, if_true, if_false in self.nodes:
                holds = not bits & bit if bit else value
                bits = bits & ~bit | (if_true if holds else if_false)
                literals.add(number if holds else -number)
            if chance and literals.isdisjoint(self.excluded):
                moves[bits, frozenset(literals & self.queries)] += chance
        self[start] = [_Move(bits, chance, true) for (bits, true), chance in moves.items()]
        return self[start]


class _Attempt:
    def __init__(self, steps: Iterator[_Step]):
        self._waiting = steps
        self._masses = {0: Decimal(1)}
        self._history: list[tuple[_Step, dict[int, Decimal]]] = []
        self.width = self.states = 1

    def advance(self) -> bool:
        """Returns whether there was a step left to take."""
        if (step := next(self._waiting, None)) is None:
            return False
        following: dict[int, Decimal] = defaultdict(Decimal)
        reads, keeps = step.reads, ~step.reads
        for state, mass in self._masses.items():
            for bits, chance, _ in step[state & reads]:
                following[state & keeps | bits] += mass * chance
        self._history.append((step, self._masses))
        self._masses = following
        self.width = max(self.width, len(following))
        self.states += len(following) + 5 * len(step)
        return True

    def finish(self, queries: Sequence[int]) -> dict[int, Decimal]:
        joint = defaultdict(Decimal, {TRUE: self._masses.get(0, Decimal(0))})
        onward = {0: Decimal(1)}  # by state, the probability of the evidence that is still to come
        for step, masses in reversed(self._history):
            earlier = dict.fromkeys(masses, Decimal(0))
            reads, keeps = step.reads, ~step.reads
            for state, mass in masses.items():
                for bits, chance, true in step[state & reads]:
                    earlier[state] += (share := chance * onward[state & keeps | bits])
                    for query in true:
                        joint[query] += mass * share
            onward = earlier
        return {query: joint[query] for query in queries}


def _conjuncts(circuit: Circuit, literal: int) -> set[int]:
    """So that each observation prunes states as soon as it is known."""
    found, pending = {TRUE}, [literal]
    while pending:
        if (current := pending.pop()) not in found:
            found.add(current)
            pending += circuit.operands[current] if current > 0 else ()
    return {part for part in found if part < 0 or part in circuit.input_names}


def _shallowest_first(circuit: Circuit, roots: list[int], cone: list[int]) -> list[int]:
    """Root by root, which takes the observations along a chain in their turn."""
    depths: dict[int, int] = {}
    for node in cone:
        depths[node] = 1 + max((depths[abs(operand)] for operand in circuit.operands[node]), default=0)
    order: dict[int, None] = {}
    for root in sorted(roots, key=depths.__getitem__):
        order.update(dict.fromkeys(circuit.cone([root], known=order)))
    return list(order)


def _steps(question: Question, observed: Iterable[int], nodes: list[int]) -> Iterator[_Step]:
    """Each variable is set when the first of `nodes` needs it."""
    operands = question.circuit.operands
    readers = defaultdict(list)
    for gate in nodes:
        for operand in operands[gate]:
            readers[abs(operand)].append((gate, operand > 0))
    missing = {gate: len(operands[gate]) for gate in nodes}
    queries, excluded = set(question.queries), {-literal for literal in observed}
    bits: dict[int, int] = {}
    used = 0
    for variable in dict.fromkeys(node for node in [*readers, *nodes] if not operands[node]):
        step, ready = _Step(question.chances[variable], queries, excluded), [variable]
        for node in ready:  # which grows
            bit, sets = bits.pop(node, 0), [0, 0]
            for gate, positive in readers[node]:
                if gate not in bits:
                    bits[gate] = ~used & (used + 1)  # the lowest free bit
                    used |= bits[gate]
                sets[positive] |= bits[gate]
                missing[gate] -= 1
                if not missing[gate]:
                    ready.append(gate)
            step.nodes.append(_Node(node, bit, *sets))
            step.reads |= bit
            used &= ~bit
        yield step
