"""Fid_fuzzy (Definition 3.7): the least SatAgg over all inputs, with outputs as degrees of truth.

The argument has a level that no input falls below, and the lowest input that was found.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from nesyformal.circuit import TRUE
from nesyformal.claims.feedforward.subject import Subject, subject_of, validate_subject
from nesyformal.claims.fidelity.fuzzy_graph import Degree, algebra
from nesyformal.claims.fidelity.options import BOUNDED, fidelity_result, final_op, graded_outputs, unit_option
from nesyformal.claims.fidelity.probabilistic import ROUNDING
from nesyformal.context import Context
from nesyformal.encodings.neurons import NeuronReading
from nesyformal.errors import InputError, confirm
from nesyformal.logic.fuzzy import Fuzzy
from nesyformal.networks.feedforward import FeedForward
from nesyformal.results import MAX_REASONS_SHOWN, Result
from nesyformal.tensor import conditions
from nesyformal.tensor.argument import judge_problem
from nesyformal.tensor.builder import Builder
from nesyformal.tensor.evaluate import Irrational, evaluate_exactly
from nesyformal.tensor.graph import Array, Graph
from nesyformal.tensor.layout import layout_of
from nesyformal.tensor.points import is_violation
from nesyformal.tensor.problem import Point, Problem
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    validate_subject(theory)
    network, reading = theory.network, theory.reading
    assert isinstance(network, FeedForward) and isinstance(reading, NeuronReading) and theory.knowledge
    if theory.encoding.aggregation != "union" or "groups" in claim.options:
        raise InputError("fuzzy fidelity takes neither `groups` nor intersection", "remove that key")
    graded = {network.inputs.names[k] for k in network.inputs.boolean}
    graded |= {network.output_names.names[k] for k in graded_outputs(network, claim)}
    for atom in theory.knowledge.atoms:
        if reading.neuron_of.get(atom) not in graded:
            remedy = 'use Boolean inputs and outputs of a sigmoid or softmax, or set outputs = "values" or "logits"'
            raise InputError(f"the network gives {atom!r} no degree of truth", remedy)


class Truths:
    """A graph whose outputs are the sentences' degrees, then their distances below and above their intervals."""

    def __init__(self, subject: Subject, knowledge: Fuzzy, logits: bool):
        self.subject, self.knowledge, self._logits = subject, knowledge, logits
        network = subject.network
        self._inputs = {subject.atom_of[network.inputs.names[k]]: k for k in network.inputs.boolean}
        places = enumerate(network.output_names.names)
        self._outputs = {subject.atom_of[name]: k for k, name in places if name in subject.atom_of}
        self.graph = self._graph()
        self._problems: dict[Fraction, Problem] = {}

    def _graph(self) -> Graph:
        network = self.subject.network
        build = Builder(network.graph.input_size)
        outputs = build.embed(network.graph, build.input)
        atoms = {}
        for atom in self.knowledge.atoms:
            if atom in self._inputs:
                atoms[atom] = Degree(build, build.input[self._inputs[atom]]).through(
                    "relu"
                )  # false may be -1
                continue
            atoms[atom] = value = Degree(build, outputs[self._outputs[atom]])
            if self._logits:
                atoms[atom] = value.through("sigmoid")
            elif final_op(network, self._outputs[atom]) not in BOUNDED:
                atoms[atom] = value.through("relu") - (value - 1).through("relu")
        sentences, connectives = self.knowledge.sentences, self.knowledge.connectives
        degrees = [connectives.degree(each.formula, atoms.__getitem__, algebra(build)) for each in sentences]
        if self.knowledge.sat_agg == "mean":
            gaps = [gap for each, d in zip(sentences, degrees) for gap in (each.low - d, d - each.high)]
            degrees += [gap.through("relu") for gap in gaps]
        original = network.graph.original and partial(self._run, network.graph.original)
        return build.finish(*(degree.tensor for degree in degrees), original=original)

    def _run(self, model: Any, points: Array) -> Array:
        rows = []
        for point, outputs in zip(points.tolist(), np.asarray(model(points), dtype=np.float64)):
            atoms = self.atoms_at(point, np.nan_to_num(outputs).tolist())
            sentences = self.knowledge.sentences
            degrees = [
                self.knowledge.connectives.degree(each.formula, atoms.__getitem__) for each in sentences
            ]
            gaps = [
                max(gap, 0) for each, d in zip(sentences, degrees) for gap in (each.low - d, d - each.high)
            ]
            rows.append([float(x) if np.isfinite(outputs).all() else np.nan for x in degrees + gaps])
        return np.array(rows)[:, : self.graph.output_size]

    def atoms_at(self, point: Point, outputs: Sequence[Fraction]) -> dict[str, Fraction]:
        values: dict[str, Any] = {atom: point[k] for atom, k in self._inputs.items()}
        for atom, k in self._outputs.items():
            values[atom] = np.exp(-np.logaddexp(0, -float(outputs[k]))) if self._logits else outputs[k]
        return {atom: Fraction(min(max(value, 0.0), 1.0)) for atom, value in values.items()}

    def ceiling(self, box: int, spelled: Sequence[str]) -> Fraction:
        """SatAgg at an input: exactly where plain evaluation gives it, and otherwise a little more."""
        point, problem = [Fraction(x) for x in spelled], self.subject.problem(TRUE)
        outputs = None
        with suppress(Irrational):
            outputs = problem.run(point) if problem.float32 else evaluate_exactly(problem.graph, point)
        atoms = self.atoms_at(point, outputs or self.subject.outputs(problem, point))
        level = Fraction(self.knowledge.satisfaction(atoms.__getitem__))
        if outputs and not self._logits:
            return level
        above = (Fraction(float(level) + margin) for margin in (1e-9, 1e-4) if level + margin < 1)
        return next(
            (each for each in above if is_violation(layout_of(self.below(each)), box, point)), Fraction(1)
        )

    def below(self, level: Fraction) -> Problem:
        """Is SatAgg under `level` at some input?"""
        if level not in self._problems:
            slack, sentences, subject = 1 - level, self.knowledge.sentences, self.subject
            if self.knowledge.sat_agg == "mean" and slack:
                gaps = dict.fromkeys(range(len(sentences), 3 * len(sentences)), 1)
                failures = [conditions.at_least(slack * len(sentences), gaps, strict=True)]
            else:
                failures = [
                    ~conditions.at_least(s.low - slack, {k: 1})
                    for k, s in enumerate(sentences)
                    if s.low > slack
                ]
                failures += [
                    conditions.at_least(s.high + slack, {k: 1}, strict=True)
                    for k, s in enumerate(sentences)
                    if s.high + slack < 1
                ]
            violation = subject.condition(subject.assumed) & conditions.any_of(failures)
            self._problems[level] = Problem(self.graph, subject.domain, violation, subject.float32)
        return self._problems[level]


def truths_of(context: Context, claim: Claim) -> Truths:
    knowledge, logits = context.theory.knowledge, claim.options.get("outputs") == "logits"
    assert isinstance(knowledge, Fuzzy)
    return context.once(("truths", logits), lambda: Truths(subject_of(context), knowledge, logits))


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    truths = truths_of(context, claim)
    subject = truths.subject
    found = subject.example(argument)
    point = [Fraction(x) for x in argument["example"][1]]
    lower, upper = Fraction(argument["lower"]), truths.ceiling(*argument["example"])
    confirm(0 <= lower <= upper, "the lower bound is above an input")
    if lower:
        finding = judge_problem(context.require, truths.below(lower), argument["proof"])
        confirm(finding.complete, "the lower bound is not proved")
    target = unit_option(claim, "at_least")
    result = fidelity_result(target, lower, upper, str(argument["open"] or ROUNDING))
    if result.verdict == "refuted":
        atoms = truths.atoms_at(point, subject.outputs(subject.problem(TRUE), point))
        found.interpretation = {atom: float(degree) for atom, degree in atoms.items()}
        found.broken = list(islice(truths.knowledge.broken(atoms), MAX_REASONS_SHOWN))
        result.counterexample = found
    return subject.qualified(result)
