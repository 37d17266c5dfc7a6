"""Reads one first-order formula. It needs no declarations: a name is a variable where it is bound.

`forall x, y in S: ...` reaches as far right as it can. Without the colon, as in `∀x P(x) -> Q`, a quantifier
binds as tightly as negation. Terms and formulas share one precedence parser, and are told apart by position.
"""

import re
from collections.abc import Iterable

from nesyformal.errors import InputError
from nesyformal.logic.first_order_tree import (
    ARITHMETIC,
    Apply,
    Atom,
    Binding,
    Comparison,
    Connective,
    FirstOrderFormula,
    Quantifier,
    Term,
    Variable,
)
from nesyformal.logic.formula_syntax import BINARY, CONSTANTS, NEGATIONS, TIGHTNESS

MAX_DEPTH = 100

_QUANTIFIERS = {"forall": "forall", "∀": "forall", "exists": "exists", "∃": "exists", "majority": "majority"}
_COMPARISONS = {"==": "=", "≠": "!=", "≤": "<=", "≥": ">="} | {
    sign: sign for sign in ("=", "!=", "<", "<=", ">", ">=")
}
_LEVELS = TIGHTNESS | dict.fromkeys(_COMPARISONS.values(), 7) | {"+": 8, "-": 8, "*": 9}
_TOKEN = re.compile(r"[#%].*|<->|<=>|->|=>|&&|\|\||[<>=!]=|\d+\.\d+|\w[\w'\u0300-\u036f]*|\S")

_Expression = Term | FirstOrderFormula


def parse_first_order(text: str, free: Iterable[str] = ()) -> FirstOrderFormula:
    """Names in `free` are variables too; any other unbound name in a term is a constant."""
    parser = _Parser(text, list(free))
    formula = _as_formula(parser.expression(0))
    if parser.ahead:
        cause = (
            "a ')' has no '('" if parser.ahead == ")" else f"expected a connective, found {parser.ahead!r}"
        )
        raise InputError(cause, "join formulas with & | ^ -> <->")
    return formula


def _as_formula(expression: _Expression) -> FirstOrderFormula:
    if not isinstance(expression, Term):
        return expression
    if isinstance(expression, Apply):
        symbol, arguments = expression.symbol, expression.arguments
        if symbol in CONSTANTS and not arguments:
            return Connective(CONSTANTS[symbol])
        if symbol not in ARITHMETIC and not symbol.lstrip("-")[0].isdigit():
            return Atom(symbol, arguments)
    raise InputError(
        f"the term {expression} stands where a formula should", "compare it, or apply a predicate"
    )


def _as_term(expression: _Expression) -> Term:
    if not isinstance(expression, Term):
        remedy = "use <-> between formulas, and write a < b < c as a < b & b < c"
        raise InputError(f"the formula {expression} stands where a term should", remedy)
    return expression


class _Parser:
    def __init__(self, text: str, scope: list[str]):
        self.tokens = ["", *reversed([token for token in _TOKEN.findall(text) if token[0] not in "#%"])]
        self.scope = scope
        self.depth = 0

    @property
    def ahead(self) -> str:
        return self.tokens[-1]

    def take(self, *options: str) -> bool:
        return self.ahead in options and bool(self.tokens.pop())

    def expected(self, what: str, remedy: str) -> InputError:
        if not self.ahead:
            return InputError(f"the formula ends where {what} should be", "write it all on one line")
        return InputError(f"expected {what}, found {self.ahead!r}", remedy)

    def name(self, what: str, remedy: str) -> str:
        if not re.match(r"\w", self.ahead) or self.ahead in BINARY or self.ahead in _QUANTIFIERS:
            raise self.expected(what, remedy)
        return self.tokens.pop()

    def close(self) -> None:
        if not self.take(")"):
            raise self.expected("')'", "balance the parentheses, and separate arguments with commas")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise InputError(f"the formula nests more than {MAX_DEPTH} deep", "split it into several")

    def operator(self) -> str:
        if self.ahead in ARITHMETIC:
            return self.ahead
        return BINARY.get(self.ahead.lower()) or _COMPARISONS.get(self.ahead, "")

    def expression(self, above: int) -> _Expression:
        """Reads on while operators are tighter than `above`."""
        depth = self.depth
        self.descend()
        left = self.operand()
        while (kind := self.operator()) and _LEVELS[kind] > above:
            parts = [left]
            while len(parts) == 1 or (kind in ("and", "or") and self.operator() == kind):
                self.tokens.pop()
                parts.append(self.expression(_LEVELS[kind] - (kind == "implies")))
            self.descend()
            if kind in TIGHTNESS:
                left = Connective(kind, tuple(map(_as_formula, parts)))
            else:
                pair = _as_term(parts[0]), _as_term(parts[1])
                left = Apply(kind, pair) if kind in ARITHMETIC else Comparison(kind, pair)
        self.depth = depth
        return left

    def operand(self) -> _Expression:
        if self.take("("):
            inner = self.expression(0)
            self.close()
            return inner
        if self.take(*NEGATIONS, "NOT"):
            return Connective("not", (_as_formula(self.expression(_LEVELS["not"])),))
        if self.ahead in ("⊤", "⊥"):
            return Connective(CONSTANTS[self.tokens.pop()])
        if self.ahead in _QUANTIFIERS or self.ahead in ("Forall", "Exists", "FORALL", "EXISTS"):
            return self.quantified()
        if self.ahead == "-" and self.tokens[-2][:1].isdigit():
            self.tokens.pop()
            return Apply("-" + self.tokens.pop())
        symbol = self.name("an atom or a term", "write negation as ~")
        arguments: list[Term] = []
        if self.take("("):
            while not arguments or self.take(","):
                arguments.append(_as_term(self.expression(0)))
            self.close()
        return Variable(symbol) if symbol in self.scope and not arguments else Apply(symbol, tuple(arguments))

    def quantified(self) -> Quantifier:
        kind = _QUANTIFIERS[self.tokens.pop().lower()]
        relation, number = self.count() if kind == "exists" else (">=", 1)
        bindings = self.bindings()
        variables = [binding.variable for binding in bindings]
        if len(set(variables)) < len(variables) or any(name[0].isdigit() for name in variables):
            cause = f"{kind} cannot bind {', '.join(variables)}"
            raise InputError(cause, "give distinct variables, and write a count as exists>=2")
        self.scope += variables
        body = _as_formula(self.expression(0 if self.take(":", ".") else _LEVELS["not"]))
        del self.scope[-len(variables) :]
        return Quantifier(kind, bindings, body, relation, number)

    def count(self) -> tuple[str, int]:
        if self.take("!"):
            return "=", 1
        relation = _COMPARISONS.get(self.ahead)
        if relation is None or relation == "!=":
            return ">=", 1
        self.tokens.pop()
        if not re.fullmatch(r"[0-9]{1,9}", self.ahead):
            raise self.expected("a count", "write, say, exists>=2 y: E(x, y)")
        number = int(self.tokens.pop())
        return {">": (">=", number + 1), "<": ("<=", number - 1)}.get(relation, (relation, number))

    def bindings(self) -> tuple[Binding, ...]:
        """In `x, y in S, z in T` the sort S belongs to both x and y."""
        bindings: list[Binding] = []
        waiting: list[str] = []
        while not (bindings or waiting) or self.take(","):
            waiting.append(self.name("a variable", "write, say, forall x, y: R(x, y)"))
            if self.take("in", "∈"):
                sort = self.name("the name of a domain", "write, say, forall x in People: ...")
                bindings += [Binding(variable, sort) for variable in waiting]
                waiting = []
        return (*bindings, *map(Binding, waiting))
