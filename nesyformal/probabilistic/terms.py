"""What stands in a ground program for tensors and weights, and the way between Prolog terms and Python values."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from problog.logic import Constant, Term, Var, list2term

from nesyformal.errors import InputError


@dataclass(frozen=True)
class Input:
    """The tensor that the caller binds to a variable of the query."""

    name: str


@dataclass(frozen=True)
class Decoded:
    """The instance that a prototype decodes to."""

    network: str
    index: int


@dataclass(frozen=True)
class Call:
    """A network's output for these inputs."""

    network: str
    inputs: "tuple[Value, ...]"


@dataclass(frozen=True)
class Neural:
    """The probability that a network gives to one value of its domain."""

    call: Call
    index: int


@dataclass(frozen=True)
class Learned:
    """A `t(...)` probability, numbered in the order of the program."""

    index: int


Value: TypeAlias = "int | float | str | Input | Decoded | Call | tuple[Value, ...]"
Weight: TypeAlias = Fraction | Neural | Learned

_PLAIN_ATOM = re.compile(r"[a-z][A-Za-z0-9_]*")


def tensor_term(kind: str, *arguments: Any) -> Any:
    """Wrapped in `tensor(...)`, as DeepProbLog programs expect."""
    return Term("tensor", Term(f"${kind}", *arguments))


def to_term(value: Value) -> Any:
    """A string is always one atom, whatever it holds."""
    match value:
        case bool():
            return Term(str(value).lower())
        case int() | float():
            return Constant(value)
        case str():
            return Term(value if _PLAIN_ATOM.fullmatch(value) else f"'{value}'")
        case Input(name):
            return tensor_term("input", Term(name))
        case tuple():
            return list2term([to_term(item) for item in value])
    raise InputError(f"{value!r} cannot stand in a query", "give a number, a string or a list of them")


def to_value(term: Any) -> Value:
    """Numbers, atoms, lists and tensors get a Python value; any other term is given as its text."""
    if isinstance(term, Constant) and not isinstance(term.functor, str):
        number: int | float = term.functor
        return number
    if (items := list_items(term)) is not None:
        return tuple(map(to_value, items))
    if not isinstance(term, Term):
        return "_"
    if term.signature == "tensor/1" and isinstance(inner := term.args[0], Term):
        if inner.signature == "$input/1":
            return Input(inner.args[0].functor)
        if inner.signature == "$decoded/2":
            return Decoded(inner.args[0].functor, int(inner.args[1]))
        if inner.signature == "$output/2":
            return to_call(*inner.args)
    return str(term) if term.args else str(term.functor).removeprefix("'").removesuffix("'")


def to_call(network: Any, inputs: Any) -> Call:
    return Call(network.functor, tuple(map(to_value, list_items(inputs) or ())))


def list_items(term: Any) -> list[Any] | None:
    """None for anything but a complete list."""
    items = []
    while isinstance(term, Term) and term.functor == "." and term.arity == 2:
        items.append(term.args[0])
        term = term.args[1]
    return items if isinstance(term, Term) and term.signature == "[]/0" else None


def variable_names(term: Any) -> list[str]:
    """Every occurrence, from left to right."""
    names, pending = [], [term]
    while pending:
        current = pending.pop()
        if isinstance(current, Var):
            names.append(current.name)
        elif isinstance(current, Term):
            pending += reversed(current.args)
    return names


def match(pattern: Any, instance: Any) -> dict[str, Value]:
    """The values that an answer gives to the named variables of its query."""
    values, pending = {}, [(pattern, instance)]
    while pending:
        general, specific = pending.pop()
        if not isinstance(general, Var):
            pending += reversed(list(zip(general.args, specific.args)))
        elif general.name != "_":
            values[general.name] = to_value(specific)
    return values


def to_probability(term: Any) -> Fraction:
    """A decimal, or a quotient of two, is taken exactly."""
    try:
        if isinstance(term, Term) and term.signature == "//2":
            value = Fraction(repr(float(term.args[0]))) / Fraction(repr(float(term.args[1])))
        else:
            value = Fraction(repr(float(term)))
    except Exception:  # ProbLog's arithmetic raises all kinds
        raise InputError(f"{term} is not a probability", "give a number from 0 to 1") from None
    if not -ROUNDING <= value <= 1 + ROUNDING:
        raise InputError(f"the probability {term} is not between 0 and 1", "give a number in that range")
    return min(max(value, Fraction(0)), Fraction(1))


# How far past 1 probabilities may add up through rounding. ProbLog allows the same.
ROUNDING = Fraction(1, 10**9)


def chain(heads: Iterable[Fraction]) -> Iterator[Fraction]:
    """For each head of a choice, its probability given that no earlier head was chosen."""
    left = Fraction(1)
    for head in heads:
        yield head / left if head < left else Fraction(head > 0)
        left -= head
