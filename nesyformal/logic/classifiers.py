"""Logical classifiers (Definition 4.1): a formula that picks out nodes of graphs, or a set of strings."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from nesyformal.errors import InputError, located, suggest
from nesyformal.logic.first_order_syntax import parse_first_order
from nesyformal.logic.first_order_tree import (
    ARITHMETIC,
    Apply,
    Atom,
    Comparison,
    Connective,
    FirstOrderFormula,
    Quantifier,
    Variable,
    free_variables,
    subformulas,
    subterms,
)
from nesyformal.logic.knowledge import Knowledge, Source, cite
from nesyformal.logic.structure import BIT, EDGE, ENDS, Semantics


class Classifier(Knowledge):
    """The formula φ, given alone or as the paper's definition of an output predicate."""

    family: ClassVar[str]
    atoms = ()
    variable = "x"  # the node that a graph formula speaks of
    output: str | None = None  # the predicate for the network's answer
    otherwise: FirstOrderFormula | None = None  # must hold where the answer is no; by default, not `formula`

    def __init__(self, text: str | Source, about: str | None = None):
        """With `about`, the text is no definition but any property of the output predicate of that name."""
        self.output = about
        if not isinstance(text, str | Source):
            raise InputError(f"the formula {text!r:.60} is not text", "put it in quotes")
        source = Source(text) if isinstance(text, str) else text
        lines = [
            (number, bare) for number, line in source.lines() if (bare := re.split("[#%]", line)[0].strip())
        ]
        self.text = " ".join(line for _, line in lines)
        self.file, self.line = source.file, lines[0][0] if lines else source.first_line
        with located(self.file, self.line if self.file else None):
            if not lines:
                raise InputError("there is no formula", "write one")
            self.formula = self._read()
        unary = [
            leaf.predicate
            for leaf in _leaves(self.formula)
            if isinstance(leaf, Atom) and len(leaf.arguments) == 1
        ]
        self.labels = tuple(dict.fromkeys(unary))

    @abstractmethod
    def _read(self) -> FirstOrderFormula: ...

    def _cases(self, formula: FirstOrderFormula, answer: Atom) -> FirstOrderFormula:
        self.otherwise = _given(formula, answer, "false")
        return _given(formula, answer, "true")

    def allowed(self, semantics: Semantics) -> Callable[[int], tuple[Any, Any]]:
        """At each place, counted from 0: whether the network may reject, and whether it may accept."""
        holds, otherwise = semantics.of(self.formula), self.otherwise and semantics.of(self.otherwise)

        def at(place: int) -> tuple[Any, Any]:
            scope = {self.variable: place + 1}
            may_accept = holds(scope)
            return otherwise(scope) if otherwise else semantics.connect("not", [may_accept]), may_accept

        return at

    def __str__(self) -> str:
        return self.text

    def to_table(self) -> dict[str, str]:
        return {"text": self.text}

    @property
    def cited(self) -> str:
        return cite(self.text, self.file, self.line if self.file else None)

    def check_labels(self, known: Sequence[str]) -> None:
        """Against those of a network."""
        with located(self.file, self.line if self.file else None):
            for label in self.labels:
                if label not in known:
                    what = "label" if self.family == "graphs" else "token"
                    remedy = suggest(label, known) if known else "list it under `labels`"
                    raise InputError(f"the formula's {label!r} is no {what} of the network", remedy)
            if self.output in known:
                cause = f"{self.output!r} reads as the network's output, but is one of its inputs"
                raise InputError(cause, "define a new name, as in forall x: alpha(x) <-> ...")


def _given(formula: FirstOrderFormula, answer: Atom, truth: str, rebound: bool = False) -> FirstOrderFormula:
    if isinstance(formula, Connective):
        return replace(formula, operands=tuple(_given(f, answer, truth, rebound) for f in formula.operands))
    if isinstance(formula, Quantifier):
        rebound |= any(name in formula.variables for name in free_variables(answer))
        return replace(formula, body=_given(formula.body, answer, truth, rebound))
    if not isinstance(formula, Atom) or formula.predicate != answer.predicate:
        return formula
    if formula != answer or rebound:
        remedy = f"write {answer}" + (", of the outermost `forall`'s node" if answer.arguments else "")
        raise InputError(f"the formula asks for another output than its own, {formula}", remedy)
    return Connective(truth)


class GraphFormula(Classifier):
    """Any first-order formula, with counting and majority, over labels, `E` and equality."""

    logic = "first-order graph"
    family = "graphs"

    def _read(self) -> FirstOrderFormula:
        formula = parse_first_order(self.text, free=(self.variable,))
        match formula:
            case Quantifier("forall", ((name, None),), body) if self.output and not free_variables(formula):
                self.variable, formula = name, self._cases(body, Atom(self.output, (Variable(name),)))
            case _ if self.output:
                formula = self._cases(formula, Atom(self.output, (Variable(self.variable),)))
            case Quantifier(
                "forall", ((name, None),), Connective("iff", (Atom(output, (Variable(own),)), body))
            ) if own == name and not free_variables(formula):
                self.output, self.variable, formula = output, name, body
        for leaf in _leaves(formula):
            if isinstance(leaf, Comparison):
                if leaf.operator not in ("=", "!="):
                    raise InputError(f"{leaf} orders nodes, which have no order", "compare them with = or !=")
            elif len(leaf.arguments) != (2 if leaf.predicate in EDGE else 1):
                raise InputError(f"{leaf} is not an atom about a graph", "write label(x) or E(x, y)")
            for term in leaf.arguments:
                if not isinstance(term, Variable):
                    remedy = f"bind it with a quantifier; only {self.variable} is free"
                    raise InputError(f"{term} in {leaf} is not a variable", remedy)
        self._check_fragment(formula)
        return formula

    def _check_fragment(self, formula: FirstOrderFormula) -> None:
        pass


class FOC2(GraphFormula):
    """Two variables at a time, with counting quantifiers."""

    logic = "foc2"

    def _check_fragment(self, formula: FirstOrderFormula) -> None:
        for part in subformulas(formula):
            if not isinstance(part, Quantifier):
                continue
            if len({*free_variables(part), *part.variables}) > 2:
                remedy = "FOC₂ has two; to check such a formula, give it as a `classifier` claim's `formula`"
                raise InputError(f"{part!s:.200} uses three variables at once", remedy)
            if part.counts and len(part.variables) > 1:
                raise InputError(f"{part!s:.200} counts pairs", "in FOC₂, count one variable at a time")


class GradedModal(GraphFormula):
    """Every quantifier ranges over the neighbours of a node, and speaks of them alone."""

    logic = "graded-modal"

    def _check_fragment(self, formula: FirstOrderFormula) -> None:
        _check_guarded(formula, self.variable)


def _check_guarded(formula: FirstOrderFormula, node: str) -> None:
    if isinstance(formula, Connective):
        for operand in formula.operands:
            _check_guarded(operand, node)
        return
    if isinstance(formula, Atom) and formula.arguments == (Variable(node),):
        return
    if isinstance(formula, Quantifier) and formula.kind != "majority" and formula.variables != (node,):
        body, other = formula.body, formula.variables[0]
        parts = _conjuncts(body) if formula.kind == "exists" else []
        needed = []
        if formula.kind == "forall" and isinstance(body, Connective) and body.kind == "implies":
            parts, needed = _conjuncts(body.operands[0]), [body.operands[1]]
        pair = (Variable(node), Variable(other))
        guards = [Atom(name, ends) for name in EDGE for ends in (pair, pair[::-1])]
        rest = [part for part in parts if part not in guards]
        if len(rest) < len(parts) and len(formula.variables) == 1:
            for part in (*rest, *needed):
                _check_guarded(part, other)
            return
    remedy = (
        "write exists>=k y: E(x, y) & φ(y) or forall y: E(x, y) -> φ(y), with φ about y alone, "
        'or use logic = "foc2"'
    )
    raise InputError(f"{formula!s:.200} is not graded modal logic at the node {node}", remedy)


def _conjuncts(formula: FirstOrderFormula) -> list[FirstOrderFormula]:
    if isinstance(formula, Connective) and formula.kind == "and":
        return [part for operand in formula.operands for part in _conjuncts(operand)]
    return [formula]


class StringSentence(Classifier):
    """First-order logic with majority, over the positions 1 to n of a string."""

    logic = "majority"
    family = "strings"

    def _read(self) -> FirstOrderFormula:
        formula = parse_first_order(self.text)
        match formula:
            case _ if self.output:
                formula = self._cases(formula, Atom(self.output))
            case Connective("iff", (Atom(output, ()), body)):
                self.output, formula = output, body
        for leaf in _leaves(formula):
            if (
                isinstance(leaf, Atom)
                and len(leaf.arguments) != 1
                and (leaf.predicate, len(leaf.arguments)) != (BIT, 2)
            ):
                raise InputError(
                    f"{leaf} is not an atom about a string", "write token(i), i < j or bit(i, j)"
                )
            for term in subterms(leaf.arguments):
                if isinstance(term, Apply) and not _is_position(term):
                    remedy = "use a bound variable, a whole number, first, last or n, with + - *"
                    raise InputError(f"{term} in {leaf} is not a position", remedy)
        return formula


def _is_position(term: Apply) -> bool:
    if term.arguments:
        return term.symbol in ARITHMETIC
    return term.symbol in ENDS or bool(re.fullmatch(r"-?[0-9]{1,18}", term.symbol))


def _leaves(formula: FirstOrderFormula) -> Iterator[Atom | Comparison]:
    for part in subformulas(formula):
        if isinstance(part, Atom | Comparison):
            yield part
        elif isinstance(part, Quantifier) and any(binding.sort for binding in part.bindings):
            raise InputError(f"{part!s:.200} names a domain", "leave `in` out: there is only one")
