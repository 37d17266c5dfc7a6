"""What graph networks and transformers share: exact matrices, read from lists or arrays, and a linear output."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from math import lcm
from typing import Any, ClassVar

from nesyformal.circuit.quantities import Arithmetic, Quantity, Terms
from nesyformal.circuit.unary import Tabled
from nesyformal.errors import InputError, suggest
from nesyformal.exact import simplest, spelled
from nesyformal.logic.structure import EDGE, Structure
from nesyformal.networks.base import BaseNetwork, Value

Vector = tuple[Value, ...]
Matrix = tuple[Vector, ...]  # a row for each output, as in torch.nn.Linear
Parts = Callable[[int], Sequence[Quantity]]  # for each column of a vector, quantities that add up to it

MAX_LAYERS = 100

ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "relu": lambda value: max(value, 0),
    "clip": lambda value: min(max(value, 0), 1),
    "step": lambda value: int(value >= 0),
    "identity": lambda value: value,
}


class PartError(InputError):
    path: tuple[str | int, ...] = ()


class Part:
    """A table of a network's description, the same from a file and from Python. `stated` is its JSON form."""

    def __init__(self, entries: Any, keys: Sequence[str], path: tuple[str | int, ...] = ()):
        self.path = path
        if not isinstance(entries, Mapping):
            raise self.error(None, "this is not a table", f"give it the keys {', '.join(keys)}")
        self.entries = {key: value for key, value in entries.items() if value is not None}
        self.stated: dict[str, Any] = {}
        for key in entries:
            if key not in keys:
                raise self.error(str(key), f"unknown key {key!r}", suggest(str(key), keys))

    def error(self, key: str | None, cause: str, remedy: str) -> PartError:
        place = " ".join(str(step + 1) if isinstance(step, int) else step for step in self.path)
        place = re.sub(r"s(?= \d)", "", place)
        error = PartError(f"{place}: {cause}" if place else cause, remedy)
        error.path = self.path if key is None else (*self.path, key)
        return error

    @contextmanager
    def _at(self, key: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.error(key, f"in {key}, {error.cause}", error.remedy) from None

    def given(self, key: str) -> Any:
        if key not in self.entries:
            raise self.error(None, f"the key {key!r} is missing", "add it")
        return self.entries[key]

    def part(self, key: str, keys: Sequence[str]) -> "Part":
        part = Part(self.entries.get(key, {}), keys, (*self.path, key))
        if key in self.entries:
            self.stated[key] = part.stated
        return part

    def parts(self, key: str, keys: Sequence[str]) -> list["Part"]:
        with self._at(key):
            listed = _listed(self.entries.get(key, ()))
        parts = [Part(entry, keys, (*self.path, key, number)) for number, entry in enumerate(listed)]
        self.stated[key] = [part.stated for part in parts]
        return parts

    def choice(self, key: str, options: Sequence[Any], default: Any = None) -> Any:
        value = self.given(key) if default is None else self.entries.get(key, default)
        if type(value) is not type(options[0]) or value not in options:
            spelt = [str(option).lower() for option in options]
            ranged = (
                f"give a whole number from {spelt[0]} to {spelt[-1]}" if isinstance(options, range) else ""
            )
            raise self.error(key, f"{key} is {value!r:.60}", ranged or "use one of " + ", ".join(spelt))
        self.stated[key] = value
        return value

    def number(self, key: str) -> Value:
        with self._at(key):
            (number,) = _vector([value] if not _listed_like(value := self.entries.get(key, 0)) else value, 1)
        self.stated[key] = spelled(number)
        return number

    def vector(self, key: str, length: int | None, required: bool = False) -> Vector:
        """Zeros, if it is left out."""
        if key not in self.entries and not required:
            return (0,) * (length or 0)
        given = self.given(key)
        with self._at(key):
            listed = _listed(given)
            vector = _vector(listed[0] if len(listed) == 1 and _listed_like(listed[0]) else listed, length)
        self.stated[key] = list(map(spelled, vector))
        return vector

    def matrix(self, key: str, rows: int | None, columns: int) -> Matrix:
        given = self.given(key)
        with self._at(key):
            matrix = tuple([_vector(row, columns) for row in _listed(given)])
            if not matrix or len(matrix) != (rows or len(matrix)):
                raise InputError(
                    f"there are {len(matrix)} rows", f"give {rows or 'one or more'}: one for each output"
                )
        self.stated[key] = [list(map(spelled, row)) for row in matrix]
        return matrix

    def names(self, key: str, given: Any) -> tuple[str, ...]:
        """Of predicates."""
        with self._at(key):
            names = tuple(_listed(given))
            for name in names:
                if not isinstance(name, str) or not name.isidentifier() or name in EDGE:
                    remedy = "a formula must be able to name it: use a word such as red or zero, other than E or edge"
                    raise InputError(f"{name!r:.60} is not a name", remedy)
                if names.count(name) > 1:
                    raise InputError(f"{name!r} occurs twice", "list it once")
        return names


def _listed_like(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _listed(value: Any) -> Sequence[Any]:
    if not _listed_like(value):
        raise InputError(
            f"{value!s:.60} stands where a list should", 'use brackets, as in ["a", "b"] or [[1, 0], [0, 1]]'
        )
    return value.tolist() if hasattr(value, "tolist") else value  # type: ignore[no-any-return]


def _vector(value: Any, length: int | None) -> Vector:
    vector = tuple([simplest(each.item() if hasattr(each, "item") else each) for each in _scalars(value)])
    if length is not None and len(vector) != length:
        remedy = f"give {length}; a matrix has a row for each output and a column for each input"
        raise InputError(f"a list has {len(vector)} numbers", remedy)
    return vector


def _scalars(value: Any) -> Sequence[Any]:
    listed = _listed(value)
    if any(map(_listed_like, listed)):
        raise InputError("a list stands where a number should", "remove a pair of brackets")
    return listed


class Affine:
    """x ↦ activation(matrix · x + bias)."""

    def __init__(self, matrix: Matrix, bias: Vector, activation: str = "identity"):
        self.rows = [[(column, weight) for column, weight in enumerate(row) if weight] for row in matrix]
        self.bias = bias
        self.activation = activation

    def __call__(self, vector: Sequence[Value]) -> Vector:
        (numerators,), common = over_one_denominator([vector])
        activate, outputs = ACTIVATIONS[self.activation], []
        for row, bias, unit in self.whole:
            total = sum([weight * numerators[column] for column, weight in row], bias * common)
            outputs.append(activate(total if unit == common == 1 else Fraction(total, unit * common)))
        return tuple(outputs)

    @cached_property
    def whole(self) -> list[tuple[list[tuple[int, int]], int, int]]:
        """Each row as whole numbers: its columns with their weights, its bias, and their denominator."""
        rows = []
        for row, bias in zip(self.rows, self.bias, strict=True):
            unit = lcm(bias.denominator, *[weight.denominator for _, weight in row])
            rows.append(([(column, int(weight * unit)) for column, weight in row], int(bias * unit), unit))
        return rows

    def terms(self, row: int, parts: Parts) -> tuple[Terms, int, int]:
        """One output before the activation, as `Arithmetic` takes it. Only inputs that matter are asked for."""
        weights, bias, unit = self.whole[row]
        return tuple([(weight, part) for column, weight in weights for part in parts(column)]), bias, unit

    def quantity(self, arithmetic: Arithmetic, row: int, parts: Parts) -> Quantity:
        return arithmetic.linear(*self.terms(row, parts), self.activation)


class Output:
    """True when weights · features + bias is at least 0 or, if `strict`, above 0."""

    def __init__(self, network: Part, width: int):
        part = network.part("output", ("weights", "bias", "strict"))
        weights, bias = part.vector("weights", width, required=True), part.number("bias")
        self.score = Affine((weights,), (bias,))
        self.strict = part.choice("strict", (False, True), False)
        sign = -1 if self.strict else 1
        self._unit = Affine((tuple([sign * weight for weight in weights]),), (sign * bias,), "step")

    def accepts(self, features: Vector) -> bool:
        (score,) = self.score(features)
        return score > 0 if self.strict else score >= 0

    def literals(self, arithmetic: Arithmetic, parts: Parts) -> tuple[int, int]:
        """For: it surely accepts, and it may accept."""
        low, high = self._unit.quantity(arithmetic, 0, parts)
        surely, possibly = arithmetic.unary.positive(low), arithmetic.unary.positive(high)
        return (-possibly, -surely) if self.strict else (surely, possibly)


class StructuredNetwork(BaseNetwork, ABC):
    """A classifier whose inputs come in every size."""

    family: ClassVar[str]  # graphs or strings
    kind: ClassVar[str]  # its `type` in a file
    labels: Sequence[str]
    one_hot: bool  # each element has exactly one label
    output: Output
    _stated: dict[str, Any]

    @abstractmethod
    def features(self, structure: Structure) -> list[Vector]:
        """By plain evaluation, the last layer at each place that is classified: every node, or one position."""

    @abstractmethod
    def literals(
        self, arithmetic: Arithmetic, labels: Sequence[Sequence[Tabled]], edges: Sequence[Sequence[int]]
    ) -> tuple[int, int]:
        """`Output.literals` at the first such place, given each element's labels as 0 or 1."""

    def to_table(self) -> dict[str, Any]:
        return {"type": self.kind, **self._stated}


def over_one_denominator(vectors: Sequence[Sequence[Value]]) -> tuple[list[tuple[int, ...]], int]:
    """Whole numbers add and multiply many times faster than fractions."""
    unit = lcm(*[each.denominator for vector in vectors for each in vector])
    return [tuple([each.numerator * (unit // each.denominator) for each in row]) for row in vectors], unit


def mean(vectors: Sequence[Vector], width: int, unit: int = 1) -> Vector:
    """Of the vectors over `unit`. The mean of nothing is 0."""
    return tuple([Fraction(sum(column), len(vectors) * unit) for column in zip(*vectors)]) or (0,) * width
