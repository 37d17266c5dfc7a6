"""The network accepts exactly where the formula holds, on every graph or string up to a size.

An argument for the claim has a step for each size. A step either has every input evaluated, or gives the
`levels` at which the network is enclosed in gates, with `exceptions`: inputs that the enclosure leaves open,
which are evaluated. Both sides treat all nodes alike, so gates are needed only for the first node of a graph.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from nesyformal.circuit import FALSE
from nesyformal.circuit.quantities import Arithmetic
from nesyformal.circuit.unary import Unary, constant, tabled
from nesyformal.claims.structures.counterexamples import disagreement
from nesyformal.claims.structures.inputs import Graphs, Inputs, Strings
from nesyformal.clock import check_time
from nesyformal.context import Context
from nesyformal.encodings.neurons import Encoding
from nesyformal.errors import InputError, confirm
from nesyformal.logic.classifiers import Classifier, GraphFormula, StringSentence
from nesyformal.logic.structure import Gates
from nesyformal.networks.graph_network import GraphNetwork
from nesyformal.networks.structured import StructuredNetwork
from nesyformal.networks.transformer import Transformer
from nesyformal.results import Counterexample, Result, refuted
from nesyformal.theory import Claim, Theory

MAX_LEVELS = 2**14


class Question:
    def __init__(self, theory: Theory, claim: Claim):
        assert isinstance(theory.network, StructuredNetwork)
        self.network = theory.network
        graphs = self.network.family == "graphs"
        if theory.encoding != Encoding():
            cause = f"a claim on {self.network.family} takes the paper's own encoding, with union"
            raise InputError(cause, "remove [encoding]")
        self.inputs: Inputs = (Graphs if graphs else Strings)(self.network, claim)
        formula, output = theory.stated_knowledge, claim.options.get("output")
        if not isinstance(output, str | None):
            raise InputError(f"output is {output!s:.60}", "give a name in quotes")
        if "formula" in claim.options:
            about = output or getattr(formula, "output", None) or "alpha" if claim.kind == "entails" else None
            formula = (GraphFormula if graphs else StringSentence)(claim.options["formula"], about)
        if not isinstance(formula, Classifier) or formula.family != self.network.family:
            logics = '"graded-modal" or "foc2"' if graphs else '"majority"'
            remedy = f"give [knowledge] logic = {logics}, or give a `classifier` claim a `formula`"
            raise InputError(f"the claim {claim.name!r} has no formula about {self.network.family}", remedy)
        formula.check_labels(self.network.labels)
        if output and formula.output not in (None, output):
            raise InputError(
                f"output is {output!r}, but the formula defines {formula.output!r}", "drop `output`"
            )
        if isinstance(self.network, Transformer):
            self.network.check_length(self.inputs.sizes[-1])
        self.formula = formula
        self._faultless: set[int] = set()

    def failure(self, size: Any, digits: Any) -> tuple[str, Counterexample] | None:
        check_time("evaluating the network")
        return disagreement(self.network, self.formula, self.inputs.structure(size, digits))

    def failing(self, size: int) -> Iterator[Sequence[int]]:
        """By evaluating every input of this size, up to renaming: those on which the two sides disagree."""
        confirm(self.inputs.evaluations(size), "there are too many inputs to evaluate")
        if size in self._faultless:
            return
        candidates: Iterable[Sequence[int]] = self.inputs.every(size)
        if isinstance(self.network, GraphNetwork) and isinstance(self.inputs, Graphs):
            from nesyformal.claims.structures.sweep import suspects

            candidates = suspects(self.network, self.formula, self.inputs, size)
        faultless = True
        for digits in candidates:
            if self.failure(size, digits):
                faultless = False
                yield digits
        if faultless:
            self._faultless.add(size)


class Comparison:
    """The question as gates, for one size."""

    def __init__(self, context: Context, question: Question, size: int):
        self.context, self.question, self.size = context, question, size
        self.circuit = circuit = context.circuit
        self.unary = context.once("unary", lambda: Unary(circuit))
        inputs = question.inputs
        self.axes = inputs.axes(circuit, size)
        levels = [range(len(axis) + 1) for axis in self.axes]
        self.cases = [
            [self.unary.where((axis,), 1 << level) for level in own] for axis, own in zip(self.axes, levels)
        ]
        tables = [
            [tabled([axis], [int(level == each) for each in own]) for level in own]
            for axis, own in zip(self.axes, levels)
        ]
        self.labels, _ = inputs.arranged(size, tables, constant(0))
        self.structure = inputs.named(*inputs.arranged(size, self.cases, FALSE))
        self._open: dict[int, int] = {}

    @classmethod
    def of(cls, context: Context, question: Question, size: int) -> "Comparison":
        return context.once((question, size), lambda: cls(context, question, size))

    @cached_property
    def allowed(self) -> tuple[int, int]:
        return self.question.formula.allowed(Gates(self.structure, self.unary))(0)

    def open(self, levels: int) -> int:
        """True on the canonical inputs where the enclosure does not show that the two sides agree."""
        if levels not in self._open:
            circuit = self.circuit
            arithmetic = self.context.once(("arithmetic", levels), lambda: Arithmetic(self.unary, levels))
            surely, possibly = self.question.network.literals(arithmetic, self.labels, self.structure.edges)
            may_reject, may_accept = self.allowed
            wrong = circuit.any_of(
                [circuit.all_of(pair) for pair in ((-may_reject, -surely), (-may_accept, possibly))]
            )
            if wrong != FALSE:
                wrong = circuit.all_of((wrong, self.question.inputs.canonical(circuit, self.size)))
            self._open[levels] = wrong
        return self._open[levels]

    def other_than(self, digits: Sequence[int]) -> int:
        return -self.circuit.all_of([cases[digit] for cases, digit in zip(self.cases, digits, strict=True)])


def validate(theory: Theory, claim: Claim) -> None:
    Question(theory, claim)


def question_of(context: Context, claim: Claim) -> Question:
    return context.once(("question", claim), lambda: Question(context.theory, claim))


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    question = question_of(context, claim)
    inputs = question.inputs
    if "counterexamples" in argument:
        found = [question.failure(size, digits) for size, digits in argument["counterexamples"]]
        failures = list(filter(None, found))
        confirm(0 < len(failures) == len(found), "the network and the formula agree on a counterexample")
        result = refuted(failures[0][0], [counterexample for _, counterexample in failures])
    else:
        confirm(len(argument["steps"]) == len(inputs.sizes), "a size has no step")
        for size, step in zip(inputs.sizes, argument["steps"]):
            _check_step(context, question, size, step)
        where = "at every node of" if isinstance(inputs, Graphs) else "on"
        scope = f"{_rough(sum(map(inputs.count, inputs.sizes)))} {question.network.family}"
        limit = f"{inputs.sizes[-1]} nodes" if isinstance(inputs, Graphs) else f"length {inputs.sizes[-1]}"
        agrees = "satisfies" if claim.kind == "entails" else "agrees with"
        result = Result(
            "proved", f"the network {agrees} the formula {where} all {scope} within the bound of {limit}"
        )
    result.bound = inputs.describe()
    return result


def _check_step(context: Context, question: Question, size: int, step: Mapping[str, Any]) -> None:
    if "levels" not in step:
        confirm(next(question.failing(size), None) is None, "an input is a counterexample")
        return
    levels, exceptions = step["levels"], step.get("exceptions", ())
    confirm(type(levels) is int and 1 <= levels <= MAX_LEVELS, "the levels are out of range")
    confirm(not any(question.failure(size, digits) for digits in exceptions), "an input is a counterexample")
    comparison = Comparison.of(context, question, size)
    context.impossible(comparison.open(levels), *map(comparison.other_than, exceptions))


def _rough(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"{Decimal(count):.1e}".replace("+", "")
