"""Propositional formulas, kept flat in postfix order so that no depth of nesting needs recursion."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_, or_
from typing import Any, TypeVar

from nesyformal.circuit import FALSE, TRUE, Circuit

T = TypeVar("T")

# ("atom", name), or a connective and its number of operands:
# true 0, false 0, not 1, and n, or n, xor 2, implies 2, iff 2.
Node = tuple[str, Any]

SYMBOLS = {"and": "&", "or": "|", "xor": "^", "implies": "->", "iff": "<->"}
_BARE_ATOM = re.compile(r"(?!(?i:not|and|or|xor|true|false)\b)[^\W\d]\w*(\(\w+(,\w+)*\))?")

TRUTH: dict[str, Callable[[list[Any]], Any]] = {
    "true": lambda _: 1,
    "false": lambda _: 0,
    "not": lambda values: values[0] ^ 1,
    "and": lambda values: reduce(and_, values, 1),
    "or": lambda values: reduce(or_, values, 0),
    "xor": lambda values: values[0] ^ values[1],
    "implies": lambda values: (values[0] ^ 1) | values[1],
    "iff": lambda values: values[0] ^ values[1] ^ 1,
}

GATES: dict[str, Callable[[Circuit, list[int]], int]] = {
    "true": lambda circuit, _: TRUE,
    "false": lambda circuit, _: FALSE,
    "not": lambda circuit, literals: -literals[0],
    "and": Circuit.all_of,
    "or": Circuit.any_of,
    "xor": lambda circuit, literals: circuit.differ(*literals),
    "implies": lambda circuit, literals: circuit.any_of((-literals[0], literals[1])),
    "iff": lambda circuit, literals: -circuit.differ(*literals),
}


@dataclass(frozen=True)
class Formula:
    nodes: tuple[Node, ...]

    @staticmethod
    def atom(name: str, positive: bool = True) -> "Formula":
        return Formula((("atom", name),) if positive else (("atom", name), ("not", 1)))

    @staticmethod
    def join(connective: str, operands: Iterable["Formula"] = ()) -> "Formula":
        parts = list(operands)
        return Formula((*(node for part in parts for node in part.nodes), (connective, len(parts))))

    @cached_property
    def atoms(self) -> tuple[str, ...]:
        """In order of first appearance."""
        return tuple(dict.fromkeys(name for kind, name in self.nodes if kind == "atom"))

    def fold(self, atom: Callable[[str], T], connect: Callable[[str, list[T]], T]) -> T:
        """The one traversal: every evaluation and translation gives its atoms and connectives a meaning."""
        stack: list[T] = []
        for kind, argument in self.nodes:
            if kind == "atom":
                stack.append(atom(argument))
            else:
                start = len(stack) - argument
                stack[start:] = [connect(kind, stack[start:])]
        return stack[0]

    def value(self, truth: Callable[[str], Any]) -> Any:
        """0 or 1, from atoms that are 0 or 1; elementwise on integer arrays."""
        return self.fold(truth, lambda kind, values: TRUTH[kind](values))

    def holds(self, interpretation: Mapping[str, bool]) -> bool:
        return bool(self.value(interpretation.__getitem__))

    def literal(self, circuit: Circuit, atoms: Mapping[str, int]) -> int:
        return self.fold(atoms.__getitem__, lambda kind, literals: GATES[kind](circuit, literals))

    def __str__(self) -> str:
        """Text that parses back to an equivalent formula."""

        def atom(name: str) -> tuple[str, bool]:
            return name if _BARE_ATOM.fullmatch(name) else json.dumps(name, ensure_ascii=False), False

        def connect(kind: str, operands: list[tuple[str, bool]]) -> tuple[str, bool]:
            texts = [f"({text})" if compound else text for text, compound in operands]
            if kind == "not":
                return "~" + texts[0], False
            if not texts:
                return "true" if kind in ("true", "and") else "false", False
            return f" {SYMBOLS[kind]} ".join(texts), len(texts) > 1

        return self.fold(atom, connect)[0]
