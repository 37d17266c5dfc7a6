"""A theory's network and vocabulary together: formulas become conditions, and points become states."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from nesyformal.circuit import TRUE
from nesyformal.context import Context
from nesyformal.encodings.base import atom_inputs
from nesyformal.encodings.neurons import NeuronReading
from nesyformal.errors import InputError, confirm
from nesyformal.networks.feedforward import FeedForward
from nesyformal.results import Counterexample, Result
from nesyformal.tensor import conditions
from nesyformal.tensor.builder import Builder
from nesyformal.tensor.conditions import Condition, holds
from nesyformal.tensor.evaluate import Irrational, evaluate, evaluate_exactly
from nesyformal.tensor.graph import Array, Graph
from nesyformal.tensor.problem import Box, Domain, Point, Problem
from nesyformal.theory import Theory

_EXACT_NEURONS = 3000  # in a larger network, the outputs that are shown are computed in float64


def validate_subject(theory: Theory) -> None:
    network, reading = theory.network, theory.reading
    assert isinstance(network, FeedForward)
    if not isinstance(reading, NeuronReading) or reading.threshold is not None:
        raise InputError(
            "a trained network says under [network] when its atoms are true", "move the key there"
        )
    numbers = {*network.inputs.names, *network.output_names.names}
    for atom in reading.vocabulary:
        if atom in numbers and atom not in network.conditions and atom not in reading.neuron_of:
            raise InputError(f"{atom!r} is used as an atom, but is not Boolean", network.remedy(atom))


def subject_of(context: Context) -> "Subject":
    return context.once("feedforward", lambda: Subject(context))


class Subject:
    """An atom without a neuron is `free`, a further input that the graph ignores, or in a program `closed`."""

    def __init__(self, context: Context):
        theory = context.theory
        assert isinstance(theory.network, FeedForward) and isinstance(theory.reading, NeuronReading)
        self.network, self.circuit = theory.network, context.circuit
        self.float32 = self.network.arithmetic == "float32"
        self.atom_of = theory.reading.atom_of
        self.conditions = {atom: self.network.conditions[name] for name, atom in self.atom_of.items()}
        self.literals = atom_inputs(self.circuit, self.conditions)
        self.graph, self.domain = self.network.graph, self.network.domain
        self.free: list[str] = []
        self.closed: list[str] = []
        for atom in theory.reading.vocabulary[len(self.atom_of) :]:
            self.literals[atom] = self.circuit.input(f"atom {atom}")
            if theory.knowledge and theory.knowledge.closed_world:
                self.conditions[atom] = conditions.FALSE  # in the network's states, though not in every model
                self.closed.append(atom)
            else:
                place = self.graph.input_size + len(self.free)
                self.conditions[atom] = conditions.at_least(Fraction(1, 2), inputs={place: 1})
                self.free.append(atom)
        if self.free:
            self.graph, self.domain = _with_idle_inputs(self.graph, self.domain, len(self.free))
        self._converted: dict[int, Condition] = {TRUE: conditions.TRUE}
        self._converted |= {node: self.conditions[atom] for atom, node in self.literals.items()}
        named = {name: self.literals[atom] for name, atom in self.atom_of.items()}
        self.assumed = self.network.assume.literal(self.circuit, named) if self.network.assume else TRUE
        self._problems: dict[tuple[int, bool, bool], Problem] = {}

    def condition(self, literal: int) -> Condition:
        """The condition for a literal of the circuit over `literals`."""
        done = self._converted
        for node in self.circuit.cone([literal], done):
            parts = [done[each] if each > 0 else ~done[-each] for each in self.circuit.operands[node]]
            done[node] = conditions.all_of(parts)
        return done[literal] if literal > 0 else ~done[-literal]

    def problem(self, literal: int, float32: bool | None = None, surely: bool = False) -> Problem:
        """Does some input that meets the assumptions make `literal` true?

        With `surely`, a "yes" must hold however the arithmetic is rounded, and not just in one run.
        """
        key = literal, self.float32 if float32 is None else float32, surely
        if key not in self._problems:
            violation = self.condition(self.assumed) & self.condition(literal)
            graph = replace(self.graph, original=None) if surely else self.graph
            self._problems[key] = Problem(graph, self.domain, violation, key[1])
        return self._problems[key]

    def outputs(self, problem: Problem, point: Point) -> Sequence[Fraction]:
        if problem.float32 and (outputs := problem.run(point)) is not None:
            return outputs
        if sum(node.size for node in problem.graph.nodes) <= _EXACT_NEURONS:
            with suppress(Irrational):
                return evaluate_exactly(problem.graph, point)
        values = evaluate(problem.graph, np.array([[float(x) for x in point]]))[0]
        return [Fraction(y) for y in np.nan_to_num(values).tolist()]

    def counterexample(self, box: int, point: Point, outputs: Sequence[Fraction]) -> Counterexample:
        """A Boolean output is 0 or 1 in the state. Its own value is among the details."""
        network = self.network
        truths = {atom: holds(condition, point, outputs) for atom, condition in self.conditions.items()}
        state: dict[str, Any] = {name: plain(x) for name, x in zip(network.inputs.names, point)}
        values = {name: float(y) for name, y in zip(network.output_names.names, outputs)}
        for name, value in values.items():
            state[name] = int(truths[self.atom_of[name]]) if name in self.atom_of else value
        details: dict[str, Any] = {"outputs": values, **({"row": box + 1} if network.inputs.rows else {})}
        return Counterexample([state], truths, details=details)

    def example(self, argument: Mapping[str, Any]) -> Counterexample:
        """The argument's input that meets the assumptions, which shows that M_N is not empty."""
        box, point = argument["example"][0], [Fraction(x) for x in argument["example"][1]]
        confirm(
            box in range(len(self.domain.boxes))
            and self.domain.contains(box, point)
            and holds(self.condition(self.assumed), point, ()),
            "the example does not meet the assumptions",
        )
        return self.counterexample(box, point, self.outputs(self.problem(TRUE), point))

    def scope(self) -> str:
        return self.network.inputs.scope() + (" that meet the assumption" if self.network.assume else "")

    def qualified(self, result: Result) -> Result:
        for each in (result, *result.parts):
            each.assumptions, each.arithmetic = self.network.assumptions(), self.network.arithmetic
        return result


def plain(x: Fraction) -> int | float | Fraction:
    return int(x) if x.denominator == 1 else float(x) if float(x) == x else x


def _with_idle_inputs(graph: Graph, domain: Domain, count: int) -> tuple[Graph, Domain]:
    size = graph.input_size
    build = Builder(size + count)
    original = graph.original and partial(_on_first, graph.original, size)
    wider = build.finish(build.embed(graph, build.input[:size]), original=original)
    boxes = tuple(
        Box(low + (Fraction(0),) * count, high + (Fraction(1),) * count) for low, high in domain.boxes
    )
    return wider, Domain(boxes, domain.two_valued | set(range(size, size + count)), domain.one_hot)


def _on_first(original: Any, size: int, points: Array) -> Array:
    return np.asarray(original(points[:, :size]))
