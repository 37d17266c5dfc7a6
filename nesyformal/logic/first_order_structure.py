"""What a first-order theory pins: a finite domain, its sorts, every function, and any fixed relations."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from nesyformal.errors import InputError, suggest
from nesyformal.logic.first_order_tree import ARITHMETIC, ORDERS, applied

MAX_ELEMENTS = 1_000_000

Element = int | str
Elements = int | Iterable[Element]  # a number n means 0, ..., n − 1

NUMERAL = re.compile(r"-?[0-9]{1,18}")
_NAME = re.compile(r"[^\W\d]\w*")


class Undefined(NamedTuple):
    """A term or atom without a value, such as `P(x + 1)` at the last element. A guard must make it irrelevant."""

    text: str

    def __str__(self) -> str:
        return self.text


Value = Element | Undefined


def element(value: Any) -> Element:
    """`"3"` and `3` are one element, since the keys of a table are always text."""
    if isinstance(value, str):
        text = value.strip()
        if NUMERAL.fullmatch(text):
            return int(text)
        if _NAME.fullmatch(text):
            return text
    elif hasattr(value, "__index__") and not isinstance(value, bool):
        return operator.index(value)
    raise InputError(
        f"{value!s:.60} cannot be an element", "use whole numbers, or names such as alice or p_01"
    )


def elements(given: Any) -> tuple[Element, ...]:
    listed = range(given) if type(given) is int and given <= MAX_ELEMENTS else given
    if (
        isinstance(listed, str | Mapping)
        or not hasattr(listed, "__len__")
        or not 0 < len(listed) <= MAX_ELEMENTS
    ):
        remedy = f"list 1 to {MAX_ELEMENTS:,} elements, or give a number n for 0, ..., n - 1"
        raise InputError(f"{given!s:.60} is not a domain", remedy)
    found = tuple(map(element, listed))
    if len(set(found)) < len(found):
        raise InputError("a domain lists an element twice", "remove the repetition")
    return found


class Structure:
    """`domain` is the elements, or a mapping from the names of sorts to theirs.

    A function is an element (a constant), a mapping from arguments to elements, or a Python callable.
    """

    def __init__(
        self,
        domain: Elements | Mapping[str, Elements],
        functions: Mapping[str, Any] | None = None,
        relations: Mapping[str, Iterable[Any]] | None = None,
    ):
        sorted_ = isinstance(domain, Mapping) and domain
        self.sorts = {name: elements(given) for name, given in sorted_.items()} if sorted_ else {}
        everything = [each for sort in self.sorts.values() for each in sort] or elements(domain)
        self.universe = tuple(dict.fromkeys(everything))
        self.position: dict[Value, int] = {each: place for place, each in enumerate(self.universe)}
        self.arities: dict[str, int] = {}  # of the pinned symbols, as far as their tables show it
        self.functions = {name: self._function(name, given) for name, given in (functions or {}).items()}
        self.relations = {name: self._relation(name, given) for name, given in (relations or {}).items()}

    def member(self, value: Any) -> Element:
        found = element(value)
        if found not in self.position:
            raise InputError(f"{found} is not in the domain", suggest(str(found), map(str, self.universe)))
        return found

    def range_of(self, sort: str | None) -> Sequence[Element]:
        if sort is not None and sort not in self.sorts:
            remedy = suggest(sort, self.sorts, f"declare it: domain = {{ {sort} = [...] }}")
            raise InputError(f"there is no sort {sort!r}", remedy)
        return self.universe if sort is None else self.sorts[sort]

    def _row(self, symbol: str, given: Any) -> tuple[Element, ...]:
        parts = given.split(",") if isinstance(given, str) else given
        row = tuple(map(self.member, parts if isinstance(parts, Iterable) else [parts]))
        if self.arities.setdefault(symbol, len(row)) != len(row):
            raise InputError(
                f"the entries of {symbol} differ in length", "give each the same number of arguments"
            )
        return row

    def _function(self, name: str, given: Any) -> Callable[[tuple[Any, ...]], Element | None]:
        if name in self.position:
            raise InputError(f"{name} is both an element and a function", "rename one of them")
        if callable(given):
            return lambda row: None if (value := given(*row)) is None else self.member(value)
        entries = given if isinstance(given, Mapping) else {(): given}
        table = {self._row(name, key): self.member(value) for key, value in entries.items()}
        if len(table) < len(entries):
            raise InputError(f"{name} has two entries for the same arguments", "keep one")
        return table.get

    def _relation(self, name: str, given: Any) -> frozenset[tuple[Element, ...]]:
        if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
            raise InputError(f"the relation {name} is not a list", 'write, say, [["a", "b"], ["b", "c"]]')
        return frozenset(self._row(name, row) for row in given)

    def apply(self, symbol: str, arguments: Sequence[Value]) -> Value:
        """Arithmetic is on whole numbers, and may leave the domain."""
        if symbol in ARITHMETIC:
            left, right = arguments
            if type(left) is int and type(right) is int:
                return ARITHMETIC[symbol](left, right)  # type: ignore[no-any-return]
            return Undefined(f"{left} {symbol} {right}")
        if symbol not in self.functions:
            return element(symbol)
        inside = all(map(self.position.__contains__, arguments))
        value = self.functions[symbol](tuple(arguments)) if inside else None
        return Undefined(applied(symbol, arguments)) if value is None else value

    def compare(self, sign: str, arguments: Sequence[Value]) -> bool | Undefined:
        """Numbers are ordered by size, and names as the domain lists them."""
        left, right = arguments
        if type(left) is not Undefined and type(right) is not Undefined:
            if sign not in ORDERS:
                return (left == right) == (sign == "=")
            if type(left) is type(right):
                ranks = arguments if type(left) is int else (self.position[left], self.position[right])
                return ORDERS[sign](*ranks)  # type: ignore[no-any-return]
        return Undefined(f"{left} {sign} {right}")

    def atom(self, predicate: str, arguments: Sequence[Value]) -> str | bool | Undefined:
        """The name of a ground atom, or the truth of a fixed relation."""
        if not all(map(self.position.__contains__, arguments)):
            return Undefined(applied(predicate, arguments))
        if predicate in self.relations:
            return tuple(arguments) in self.relations[predicate]
        return applied(predicate, arguments)
