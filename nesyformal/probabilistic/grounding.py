"""Grounds queries with ProbLog's engine, and turns the result into a circuit over independent variables.

An annotated disjunction with k heads gets k variables, of which the i-th says "head i, if no earlier one".
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any

from problog.logic import And, Not, Or, Term, Var

from nesyformal.circuit import FALSE, TRUE, Circuit
from nesyformal.errors import InputError
from nesyformal.probabilistic.cycles import Equation, least_solution
from nesyformal.probabilistic.database import parse, problog_errors, readable
from nesyformal.probabilistic.engine import ground_formula
from nesyformal.probabilistic.program import Program
from nesyformal.probabilistic.terms import (
    ROUNDING,
    Learned,
    Neural,
    Value,
    Weight,
    match,
    to_call,
    to_probability,
    to_term,
)


@dataclass(frozen=True)
class Choice:
    weights: tuple[Weight, ...]
    variables: tuple[int, ...]


@dataclass(frozen=True)
class GroundAnswer:
    text: str
    values: Mapping[str, Value]  # of the query's free variables
    literal: int
    is_ground: bool


@dataclass(frozen=True)
class Grounding:
    circuit: Circuit
    choices: list[Choice]
    answers: list[GroundAnswer]
    evidence: int
    has_cycles: bool

    @property
    def variables(self) -> list[int]:
        return [variable for choice in self.choices for variable in choice.variables]

    @property
    def roots(self) -> list[int]:
        """Each answer together with the evidence, and then the evidence unless it is certain."""
        joint = [self.circuit.all_of((answer.literal, self.evidence)) for answer in self.answers]
        return joint if self.evidence == TRUE else [*joint, self.evidence]


def parse_query(text: str) -> Any:
    try:
        with problog_errors(None):
            terms = list(parse(text.strip().removesuffix(".") + " ."))
    except InputError as error:
        raise InputError(f"cannot read the query {text!r}: {error.cause}", "write it as in Prolog") from None
    if len(terms) != 1 or type(terms[0]) not in (Term, Not) or isinstance(abs(terms[0]), And | Or):
        raise InputError(f"the query {text!r} is not one atom", "define a predicate for it in the program")
    # A place in the query's text would be reported as one in the program.
    abs(terms[0]).location = None
    return terms[0]


def bind(term: Any, values: Mapping[str, Value]) -> Any:
    return term.apply_term({Var(name): to_term(value) for name, value in values.items()})


class _Underscores:
    """A substitution that makes each `_` a variable of its own, as ProbLog does only within a program."""

    def __init__(self) -> None:
        self._numbers = count()

    def __getitem__(self, name: str) -> Any:
        return Var(f"_ {next(self._numbers)}" if name == "_" else name)


def ground(program: Program, query: Any = None, evidence: Sequence[tuple[Any, bool]] = ()) -> Grounding:
    """The query, or else the program's own, given the program's evidence and this."""
    with problog_errors(program.file):
        formula = ground_formula(program.database, query and query.apply(_Underscores()), evidence)
        for atom, _, sign in formula.evidence_all():
            if not sign:
                raise InputError(f"the evidence on {atom} is neither true nor false", "give one of the two")
        translation = _Translation(program, formula)
        answers = [
            GroundAnswer(
                readable(str(name)),
                {} if query is None else match(query, name),
                translation.literal(node),
                name.is_ground(),
            )
            for name, node in formula.queries()
        ]
        observed = translation.circuit.all_of([translation.literal(node) for _, node in formula.evidence()])
    # Latest first: with that order of variables, each step of a recursion goes on top of what is compiled.
    return Grounding(
        translation.circuit, translation.choices[::-1], answers, observed, translation.has_cycles
    )


class _Translation:
    """ProbLog's nodes count from 1 and are negated by their sign; 0 is true and None is false."""

    def __init__(self, program: Program, formula: Any):
        self.circuit = Circuit()
        self.choices: list[Choice] = []
        self.has_cycles = False
        self._program = program
        self._nodes: dict[int, Any] = {}
        self._children: dict[int, list[int]] = {}
        self._literals = {0: TRUE}
        self._groups: dict[Any, list[int]] = {}
        for key, node, kind in formula:
            self._nodes[key] = node
            if kind != "atom":
                self._children[key] = [abs(child) for child in node.children if child]
            elif node.group is not None and not node.is_extra:
                self._groups.setdefault(node.group, []).append(key)

    def literal(self, key: int | None) -> int:
        if key is None:
            return FALSE
        if abs(key) not in self._literals:
            for component in self._components(abs(key)):
                self._build(component)
        return self._literals[key] if key >= 0 else -self._literals[-key]

    def _components(self, root: int) -> Iterator[list[int]]:
        """Strongly connected components, lowest first, each in the order that the search left its nodes."""
        entered: dict[int, int] = {}
        boundaries: list[int] = []
        finished: list[int] = []
        path = [(0, iter([root]))]
        while path:
            key, children = path[-1]
            for child in children:
                if child in self._literals:
                    continue
                if child not in entered:
                    entered[child] = len(entered)
                    boundaries.append(entered[child])
                    path.append((child, iter(self._children.get(child, ()))))
                    break
                while boundaries[-1] > entered[child]:
                    boundaries.pop()
            else:
                path.pop()
                finished.append(key)
                if path and boundaries[-1] == entered[key]:
                    boundaries.pop()
                    component = []
                    while finished and entered[finished[-1]] >= entered[key]:
                        component.append(finished.pop())
                    yield component[::-1]

    def _build(self, component: list[int]) -> None:
        if component[0] not in self._children:
            self._add_choice(component[0])
            return
        members, equations = set(component), {}
        for key in component:
            children = self._nodes[key].children
            if any(child and -child in members for child in children):
                raise InputError("Negative cycle detected", "no atom may depend on its own negation")
            is_and = type(self._nodes[key]).__name__ == "conj"
            join = self.circuit.all_of if is_and else self.circuit.any_of
            known = join([self.literal(child) for child in children if child not in members])
            equations[key] = Equation(is_and, frozenset(members.intersection(children)), known)
        if any(equation.unknowns for equation in equations.values()):
            self.has_cycles = True
            self._literals |= least_solution(self.circuit, equations)
        else:
            self._literals[key] = known

    def _add_choice(self, key: int) -> None:
        members = self._groups.get(self._nodes[key].group, [key])
        weights = [_weight(self._nodes[member].probability) for member in members]
        positions = list(range(len(members)))
        if isinstance(first := weights[0], Neural):
            # All the network's values, so that what is left for "none of them" is not a small difference.
            positions = [weight.index for weight in weights if isinstance(weight, Neural)]
            weights = [Neural(first.call, k) for k in range(self._program.width(first.call.network))]
        elif sum(weight for weight in weights if isinstance(weight, Fraction)) > 1 + ROUNDING:
            atom = self._nodes[key].name
            raise InputError(f"the probabilities of a choice add up to more than 1, at {atom}", "lower them")
        variables = tuple(self.circuit.input(f"{len(self.choices)}.{k}") for k in range(len(weights)))
        self.choices.append(Choice(tuple(weights), variables))
        chosen, none_yet = [], TRUE
        for variable in variables:
            chosen.append(self.circuit.all_of((none_yet, variable)))
            none_yet = self.circuit.all_of((none_yet, -variable))
        self._literals.update((member, chosen[position]) for member, position in zip(members, positions))


def _weight(term: Any) -> Weight:
    if getattr(term, "functor", None) == "$neural":
        return Neural(to_call(*term.args[:2]), int(term.args[2]))
    if getattr(term, "functor", None) == "$learned":
        return Learned(int(term.args[0]))
    return to_probability(term)
