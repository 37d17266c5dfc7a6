"""Transformers with hard or uniform attention, and so with rational values throughout."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from operator import add, mul
from typing import Any

from nesyformal.circuit.quantities import Arithmetic
from nesyformal.circuit.unary import Tabled
from nesyformal.errors import InputError, suggest
from nesyformal.logic.structure import Structure
from nesyformal.networks.base import Value
from nesyformal.networks.structured import (
    ACTIVATIONS,
    MAX_LAYERS,
    Affine,
    Matrix,
    Output,
    Part,
    StructuredNetwork,
    Vector,
    mean,
    over_one_denominator,
)

KEYS = ("embedding", "layers", "output", "positions", "position_table", "start", "read")
_HEAD_KEYS = (
    "attention",
    "mask",
    "query",
    "query_bias",
    "key",
    "key_bias",
    "value",
    "value_bias",
    "projection",
)
_LAYER_KEYS = ("heads", "up", "up_bias", "activation", "down", "down_bias")

# Of the position i, from 1, and the length n.
POSITIONS: dict[str, Callable[[int, int], Value]] = {
    "i": lambda i, n: i,
    "i^2": lambda i, n: i * i,
    "1/i": lambda i, n: Fraction(1, i),
    "(-1)^i": lambda i, n: -1 if i % 2 else 1,
    "n": lambda i, n: n,
    "1/n": lambda i, n: Fraction(1, n),
    "i/n": lambda i, n: Fraction(i, n),
    "first": lambda i, n: int(i == 1),
    "last": lambda i, n: int(i == n),
}
# What the place `at` sees among `places`.
MASKS: dict[str, Callable[[int, int], range]] = {
    "none": lambda at, places: range(places),
    "causal": lambda at, places: range(at + 1),
    "before": lambda at, places: range(at),
    "after": lambda at, places: range(at + 1, places),
}


def _affine(part: Part, key: str, rows: int | None, columns: int, activation: str = "identity") -> Affine:
    matrix = part.matrix(key, rows, columns)
    return Affine(matrix, part.vector(f"{key}_bias", len(matrix)), activation)


class Head:
    def __init__(self, part: Part, width: int):
        self.attention = part.choice("attention", ("uniform", "average", "leftmost", "rightmost"))
        self.mask = part.choice("mask", [*MASKS], "none")
        scoring = [key for key in ("query", "key", "query_bias", "key_bias") if key in part.entries]
        if scoring and self.attention == "uniform":
            raise part.error(
                scoring[0], f"uniform attention has no {scoring[0]}", 'use attention = "average"'
            )
        self.query = _affine(part, "query", None, width) if scoring else Affine((), ())
        self.key = _affine(part, "key", len(self.query.rows), width) if scoring else Affine((), ())
        projected = "projection" in part.entries
        self.value = _affine(part, "value", None if projected else width, width)
        self.width = len(self.value.rows)
        self.projection = part.matrix("projection", width, self.width) if projected else _identity(width)

    def apply(self, states: Sequence[Vector]) -> list[Vector]:
        (queries, _), (keys, _), (values, unit) = (
            over_one_denominator(list(map(affine, states))) for affine in (self.query, self.key, self.value)
        )

        @cache
        def attend(query: Vector, seen: range) -> Vector:
            scores = {place: sum(map(mul, query, keys[place])) for place in seen}
            best = max(scores.values(), default=0)
            tied = [values[place] for place, score in scores.items() if score == best]
            chosen = {"leftmost": tied[:1], "rightmost": tied[-1:]}.get(self.attention, tied)
            return mean(chosen, self.width, unit)

        return [attend(query, MASKS[self.mask](at, len(states))) for at, query in enumerate(queries)]


def _identity(width: int) -> Matrix:
    return tuple([tuple([int(row == column) for column in range(width)]) for row in range(width)])


class Block:
    """`mix` adds the heads' outputs to the state, and `down` adds the feed-forward part to that."""

    def __init__(self, part: Part, width: int):
        self.heads = [Head(entry, width) for entry in part.parts("heads", _HEAD_KEYS)]
        rows = zip(_identity(width), *[head.projection for head in self.heads])
        self.mix = Affine(tuple([sum(row, ()) for row in rows]), (0,) * width)
        self.up = Affine((), ())
        down: Matrix = ((),) * width
        if part.entries.keys() & {"up", "up_bias", "activation", "down"}:
            self.up = _affine(part, "up", None, width, part.choice("activation", [*ACTIVATIONS], "relu"))
            down = part.matrix("down", width, len(self.up.rows))
        self.down = Affine(tuple(map(add, _identity(width), down)), part.vector("down_bias", width))

    def apply(self, states: Sequence[Vector]) -> list[Vector]:
        attended = [head.apply(states) for head in self.heads]
        mixed = [self.mix(sum(vectors, ())) for vectors in zip(states, *attended)]
        return list(map(cache(lambda state: self.down(state + self.up(state))), mixed))


class Transformer(StructuredNetwork):
    """The arguments are the keys of a `[network]` table. Weights may be numpy arrays or torch tensors."""

    family = "strings"
    kind = "transformer"
    one_hot = True

    def __init__(
        self,
        embedding: Mapping[str, Any],
        layers: Sequence[Mapping[str, Any]],
        output: Mapping[str, Any],
        positions: Mapping[str, Any] | None = None,
        position_table: Any = None,
        start: Any = None,
        read: str = "last",
    ):
        part = Part(
            dict(zip(KEYS, (embedding, layers, output, positions, position_table, start, read))), KEYS
        )
        if not isinstance(part.given("embedding"), Mapping) or not embedding:
            raise part.error("embedding", "the embedding names no token", "write { a = [1, 0], b = [0, 1] }")
        self.labels = part.names("embedding", list(embedding))
        tokens = part.part("embedding", self.labels)
        self.width = width = len(tokens.vector(self.labels[0], None, required=True))
        self.embedding = [tokens.vector(token, width, required=True) for token in self.labels]
        terms = part.part("positions", [*POSITIONS])
        self.positions = {name: terms.vector(name, width) for name in terms.entries}
        self.position_table = () if position_table is None else part.matrix("position_table", None, width)
        self.start = None if start is None else part.vector("start", width)
        self.blocks = [Block(entry, width) for entry in part.parts("layers", _LAYER_KEYS)]
        if len(self.blocks) > MAX_LAYERS:
            raise part.error("layers", f"there are {len(self.blocks)} layers", f"the limit is {MAX_LAYERS}")
        self.read = part.choice("read", ("last", "first"), "last")
        self.output = Output(part, width)
        self._stated = part.stated

    def check_length(self, length: int) -> None:
        if 0 < len(self.position_table) < length:
            cause = f"position_table has {len(self.position_table)} rows, too few for {length} tokens"
            raise InputError(cause, "add rows, or keep to shorter strings")

    def position(self, index: int, length: int) -> Vector:
        """What is added to the embedding of the token at `index`, which counts from 1."""
        vector = self.position_table[index - 1] if self.position_table else (0,) * self.width
        for name, direction in self.positions.items():
            amount = POSITIONS[name](index, length)
            vector = tuple(
                [entry + amount * step if step else entry for entry, step in zip(vector, direction)]
            )
        return vector

    def features(self, structure: Structure) -> list[Vector]:
        states = [] if self.start is None else [self.start]
        for place in range(structure.size):
            (token,) = [
                row for row, name in zip(self.embedding, self.labels) if structure.labels[name][place]
            ]
            states.append(tuple(map(add, token, self.position(place + 1, structure.size))))
        for block in self.blocks:
            states = block.apply(states)
        return [states[-1 if self.read == "last" else 0]]

    def accepts(self, string: Sequence[str]) -> bool:
        """A list of tokens, or text with a character for each."""
        if not string:
            raise InputError("the string is empty", "give one token or more")
        self.check_length(len(string))
        for token in string:
            if token not in self.labels:
                raise InputError(f"unknown token {token!r}", suggest(str(token), self.labels))
        labels = {name: [int(token == name) for token in string] for name in self.labels}
        return self.output.accepts(self.features(Structure(len(string), labels))[0])

    def literals(
        self, arithmetic: Arithmetic, labels: Sequence[Sequence[Tabled]], edges: Sequence[Sequence[int]]
    ) -> tuple[int, int]:
        from nesyformal.networks.attention import final_state

        return self.output.literals(arithmetic, final_state(self, arithmetic, labels))
