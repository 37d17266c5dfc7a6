"""A knowledge base of first-order formulas as a torch module."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.modules.batchnorm import _BatchNorm

from nesyformal.errors import InputError, suggest
from nesyformal.exact import Number
from nesyformal.formats.files import FilePath
from nesyformal.learning.ltn.grounding import BUILT_IN, Data, Grounding, Symbol
from nesyformal.learning.ltn.operators import TENSORS, Degree, Operators, graded
from nesyformal.learning.ltn.plan import Plan
from nesyformal.logic.first_order_syntax import parse_first_order
from nesyformal.logic.first_order_tree import (
    Apply,
    Atom,
    Binding,
    Comparison,
    FirstOrderFormula,
    Quantifier,
    free_variables,
    subformulas,
    subterms,
)
from nesyformal.logic.fuzzy import FuzzySentence
from nesyformal.logic.labelled import parse_lines
from nesyformal.theory import Theory

_LABELLED = re.compile(r"\s*(\[[^\]]*\]\s*:)?(.*)", re.DOTALL)
_NUMERAL = re.compile(r"-?\d+(\.\d+)?")


class Axiom(NamedTuple):
    formula: FirstOrderFormula
    label: FuzzySentence | None  # holds the interval, unless that is [1, 1]


class LogicTensorNetwork(torch.nn.Module):
    """Closed formulas, one on each line, with a meaning for each symbol. Other keywords set `Operators`.

    A predicate or function is a callable on tensors of rows, and a constant is a tensor. A tuple of names
    shares one model, whose output has a column for each. Data is passed by the name of a sort, or of a variable
    that has none.
    """

    def __init__(
        self, axioms: str | Iterable[str], symbols: Mapping[str | tuple[str, ...], Any], **operators: Any
    ):
        super().__init__()
        self.operators = Operators(**operators)
        self._slots: dict[str, Symbol] = {}  # with the name of an attribute as the meaning
        for key, meaning in symbols.items():
            names = (key,) if isinstance(key, str) else key
            # An attribute, so that parameters are found and tensors follow `to` and `state_dict`.
            slot = "symbol_" + ",".join(names)
            if callable(meaning) or isinstance(meaning, torch.nn.Parameter):
                setattr(self, slot, meaning)
            else:
                self.register_buffer(slot, torch.as_tensor(meaning))
            parts = meaning.modules() if isinstance(meaning, torch.nn.Module) else ()
            mixes_rows = any(isinstance(part, _BatchNorm) for part in parts)
            self._slots |= {name: Symbol(slot, k, len(names), mixes_rows) for k, name in enumerate(names)}
        text = axioms if isinstance(axioms, str) else "\n".join(line.replace("\n", " ") for line in axioms)
        self.axioms: list[Axiom] = parse_lines(text, self._axiom)
        self._plans: dict[object, Plan] = {}

    def forward(self, /, **data: Any) -> Tensor:
        """The satisfaction of the whole knowledge base: SatAgg of the axioms' scores."""
        return self._satisfaction(data, self.operators).value()

    def loss(self, /, **data: Any) -> Tensor:
        """One minus the satisfaction."""
        return self._satisfaction(data, self.operators).negated().value()

    @torch.no_grad()
    def fidelity(self, /, **data: Any) -> float:
        """Fid_fuzzy on this data, in floating point. It is not stabilised, so that a model scores 1."""
        return self._satisfaction(data, replace(self.operators, stable=False)).value().clamp(0, 1).item()

    def truths(self, /, **data: Any) -> Tensor:
        """The truth value of each axiom."""
        return torch.stack([degree.value() for degree in self._degrees(data, self.operators)])

    def query(self, formula: str, /, **data: Any) -> Tensor:
        """The truth of any formula. Names in `data` are variables, and each free one has an axis, in that order."""
        parsed = self.parse(formula, data)
        free = [Binding(name) for name in reversed(data) if name in free_variables(parsed)]
        plan = Plan([parsed], _widths(data), free)
        return graded(Grounding(plan, self.symbols(), data, self.operators).truth(plan.steps[0])).value()

    def theory(self, formula: str, /, at_least: Number = 0, tolerance: Number = 0.01, **boxes: Any) -> Theory:
        """The claim that a formula is this true wherever its variables lie in their boxes, `(lower, upper)`."""
        from nesyformal.learning.ltn.certified import truth_theory

        return truth_theory(self, formula, boxes, at_least=at_least, tolerance=tolerance)

    def export(
        self, path: FilePath, formula: str, /, at_least: Number = 0, tolerance: Number = 0.01, **boxes: Any
    ) -> None:
        """Write that theory to a file, with an ONNX model beside it, so that it can have a certificate."""
        from nesyformal.learning.ltn.certified import export_truth

        export_truth(self, path, formula, boxes, at_least=at_least, tolerance=tolerance)

    def symbols(self) -> dict[str, Symbol]:
        return {name: Symbol(getattr(self, slot[0]), *slot[1:]) for name, slot in self._slots.items()}

    def parse(self, text: str, free: Iterable[str] = ()) -> FirstOrderFormula:
        formula = parse_first_order(text, free)
        for part in subformulas(formula):
            if isinstance(part, Quantifier) and part.counts:
                raise InputError("counting quantifiers have no fuzzy meaning here", "use forall or exists")
            if isinstance(part, Atom):
                self._check_symbol(part.predicate, bool(part.arguments))
            for term in subterms(part.arguments) if isinstance(part, Atom | Comparison) else ():
                if (
                    isinstance(term, Apply)
                    and term.symbol not in BUILT_IN
                    and not _NUMERAL.fullmatch(term.symbol)
                ):
                    self._check_symbol(term.symbol, bool(term.arguments))
        return formula

    def _check_symbol(self, name: str, applied: bool) -> None:
        if name not in self._slots:
            remedy = suggest(name, self._slots, "add it to the symbols, or bind it with forall or exists")
            raise InputError(f"the symbol {name!r} has no meaning", remedy)
        if applied and not callable(getattr(self, self._slots[name][0])):
            raise InputError(
                f"{name!r} is applied to arguments, but is a tensor", "give a module or function"
            )

    def _axiom(self, text: str, file: str | None, line: int | None) -> Axiom:
        interval, formula = _LABELLED.findall(text)[0]
        label = FuzzySentence.parse(interval + "true")
        in_floats = label._replace(low=float(label.low), high=float(label.high))  # type: ignore[arg-type]
        return Axiom(self.parse(formula), None if label.low == 1 else in_floats)

    def _degrees(self, data: Data, operators: Operators) -> list[Degree]:
        if not self.axioms:
            raise InputError("there are no axioms", "write a formula on each line")
        widths = _widths(data)
        key = tuple(widths.items())
        if key not in self._plans:
            self._plans[key] = Plan([axiom.formula for axiom in self.axioms], widths)
        grounding = Grounding(self._plans[key], self.symbols(), data, operators)
        return [graded(grounding.truth(step)) for step in self._plans[key].steps]

    def _satisfaction(self, data: Data, operators: Operators) -> Degree:
        scores = [
            Degree(label.score(degree.value(), TENSORS)) if label else degree
            for (_, label), degree in zip(self.axioms, self._degrees(data, operators))
        ]
        return operators.satisfaction(scores)


def _widths(data: Data) -> dict[str, int]:
    return {sort: len(parts) or 1 for sort, parts in data.items() if isinstance(parts, tuple)}
