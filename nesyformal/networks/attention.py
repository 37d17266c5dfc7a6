"""A transformer as gates, for all strings of one length. Only what the output depends on is built."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache, partial
from math import lcm

from nesyformal.circuit import FALSE, TRUE
from nesyformal.circuit.quantities import ZERO, Arithmetic, Quantity, exactly
from nesyformal.circuit.unary import Tabled, axes_of, cells, constant, masks, rungs_of, spread, tabled
from nesyformal.networks.structured import Affine, Parts
from nesyformal.networks.transformer import MASKS, Block, Head, Transformer

States = Callable[[int, int], Sequence[Quantity]]  # by place and column, as parts of a sum


def final_state(network: Transformer, arithmetic: Arithmetic, labels: Sequence[Sequence[Tabled]]) -> Parts:
    offset = network.start is not None
    places = len(labels) + offset
    embed = Affine(tuple(zip(*network.embedding)), (0,) * network.width)
    position = cache(partial(network.position, length=len(labels)))

    def embedded(place: int, column: int) -> list[Quantity]:
        if network.start is not None and place == 0:
            return [exactly(constant(network.start[column]))]
        token = embed.quantity(arithmetic, column, lambda label: [exactly(labels[place - offset][label])])
        shift = position(place - offset + 1)[column]
        return [arithmetic.sum([token, exactly(constant(shift))]) if shift else token]

    states: States = cache(embedded)
    for block in network.blocks:
        states = _block(block, arithmetic, states, places)
    return partial(states, places - 1 if network.read == "last" else 0)


def _block(block: Block, arithmetic: Arithmetic, before: States, places: int) -> States:
    width = len(block.mix.rows)
    heads = [_HeadGates(head, arithmetic, before, places) for head in block.heads]
    outputs = [(head, column) for head in heads for column in range(head.head.width)]

    def joined(place: int, column: int) -> Sequence[Quantity]:
        if column < width:
            return before(place, column)
        head, own = outputs[column - width]
        return head.attended(place, own)

    mixed = _residual(block.mix, arithmetic, joined)
    hidden = _mapped(block.up, arithmetic, mixed)

    def widened(place: int, column: int) -> Sequence[Quantity]:
        return mixed(place, column) if column < width else [hidden(place, column - width)]

    return _residual(block.down, arithmetic, widened)


def _residual(affine: Affine, arithmetic: Arithmetic, states: States) -> States:
    return cache(lambda place, row: arithmetic.parts(*affine.terms(row, partial(states, place))))


def _mapped(affine: Affine, arithmetic: Arithmetic, states: States) -> Callable[[int, int], Quantity]:
    return cache(lambda place, row: affine.quantity(arithmetic, row, partial(states, place)))


class _HeadGates:
    def __init__(self, head: Head, arithmetic: Arithmetic, states: States, places: int):
        self.head, self.arithmetic, self.places = head, arithmetic, places
        self.circuit = arithmetic.circuit
        self.query, self.key, self.value = (
            _mapped(affine, arithmetic, states) for affine in (head.query, head.key, head.value)
        )
        self._outputs = cache(self._attend)
        self._chosen = cache(self._choose)
        self._score = cache(self._dot)
        self._joint = cache(self._copy_jointly)

    def attended(self, place: int, column: int) -> Sequence[Quantity]:
        """As parts of a sum."""
        seen = MASKS[self.head.mask](place, self.places)
        query = tuple([self.query(place, row) for row in range(len(self.head.query.rows))])
        return self._outputs(query, seen, column) if seen else []

    def _attend(self, query: tuple[Quantity, ...], seen: range, column: int) -> Sequence[Quantity]:
        chosen, certain = self._chosen(query, seen)
        gates = [gate for gate, _ in chosen]
        values = [self.value(place, column) for _, place in chosen]
        if len(chosen) == 1:
            return values
        if not certain:
            return [self.arithmetic.hull(gates, values)]
        if self.head.attention in ("uniform", "average"):
            return self.arithmetic.mean(tuple(zip(gates, values)))
        if joint := self._joint(chosen):
            return [exactly(joint[column])]
        sides = zip(*map(self.arithmetic.ladders, values))
        return [Quantity(*[self.arithmetic.highest(gates, ladders) for ladders in sides])]

    def _dot(self, query: tuple[Quantity, ...], place: int) -> Quantity:
        arithmetic = self.arithmetic
        products = [
            arithmetic.product(each, self.key(place, row)) for row, each in enumerate(query) if each != ZERO
        ]
        return arithmetic.ladders(arithmetic.sum(products))

    def _choose(self, query: tuple[Quantity, ...], seen: range) -> tuple[tuple[tuple[int, int], ...], bool]:
        """Each place with the literal for: it is attended to. If not `certain`, for: it may be."""
        scores = [self._score(query, place) for place in seen] if query else []
        gates = self._best(scores) if scores else [TRUE] * len(seen)
        certain = all(score.exact for score in scores)
        if certain and self.head.attention in ("leftmost", "rightmost"):
            taken = FALSE
            for position in range(len(gates))[:: 1 if self.head.attention == "leftmost" else -1]:
                best = gates[position]
                gates[position], taken = (
                    self.circuit.all_of((best, -taken)),
                    self.circuit.any_of((best, taken)),
                )
        return tuple([(gate, place) for gate, place in zip(gates, seen) if gate != FALSE]), certain

    def _best(self, scores: Sequence[Quantity]) -> list[int]:
        """For each score, the literal for: no other is surely greater."""
        top = self.arithmetic.highest([TRUE] * len(scores), [score.low for score in scores])
        unit = lcm(top.denominator, *[score.high.denominator for score in scores])
        values, reached = zip(*rungs_of(top, unit))
        beyond = (*reached, FALSE)
        return [
            self.circuit.any_of(
                [
                    self.circuit.all_of((rung, -beyond[bisect_right(values, value)]))
                    for value, rung in rungs_of(score.high, unit)
                ]
            )
            for score in scores
        ]

    def _copy_jointly(self, chosen: tuple[tuple[int, int], ...]) -> list[Tabled] | None:
        """All columns over one axis, "which vector is copied", so that what follows stays a small table."""
        unary, limit = self.arithmetic.unary, self.arithmetic.levels
        vectors = [[self.value(place, column) for column in range(self.head.width)] for _, place in chosen]
        if not all(each.exact for vector in vectors for each in vector):
            return None
        unit = lcm(*[each.low.denominator for vector in vectors for each in vector])
        numbers: dict[tuple[int, ...], int] = {}
        cases = []
        for (gate, _), vector in zip(chosen, vectors):
            axes = axes_of([each.low for each in vector])
            if cells(axes) > limit:
                return None
            columns = [
                [entry * (unit // low.denominator) for entry in spread(low, axes)] for low, _ in vector
            ]
            for entries, mask in masks(zip(*columns)).items():
                literal = self.circuit.all_of((gate, unary.where(axes, mask)))
                cases.append((numbers.setdefault(entries, len(numbers)), literal))
        which, listed = unary.greatest(cases, 0, 1), list(numbers)
        copied = zip(*[listed[number] for number in which.entries])
        return [tabled(which.axes, column, unit) for column in copied]
