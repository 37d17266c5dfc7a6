"""Takes the sizes in turn, so that a counterexample is small, and refines the enclosure where it must."""

from itertools import islice
from random import Random
from typing import Any

from nesyformal.circuit.quantities import TooLarge
from nesyformal.claims.structures.classifier import Comparison, Question, question_of
from nesyformal.context import Context
from nesyformal.engines.boolean import Assignment, TooHard, solver_for
from nesyformal.errors import Undecided
from nesyformal.networks.graph_network import GraphNetwork
from nesyformal.theory import Claim

_LEVELS = (32, 64, 128, 256, 512, 1024, 4096)
_EXCEPTIONS = 12  # for one size, before the enclosure is refined
_CONFLICTS_PER_STRING = 256  # generous, since evaluation gives out soon after it gets slow
_FEATURES_PER_CONFLICT = 5_000
_FREE_CONFLICTS = 5_000
_SMALL_CIRCUIT = 20_000  # gates; in larger ones a conflict costs more
_EASY_CONFLICTS = 20_000
_PROBES = 24  # for each size
_PROBED_SIZES = 8

Digits = list[int]


def search(context: Context, claim: Claim) -> dict[str, Any]:
    return _Search(context, question_of(context, claim), claim.counterexamples).run()


class _Refuted(Exception):
    pass


class _Search:
    def __init__(self, context: Context, question: Question, wanted: int):
        self.context, self.question, self.wanted = context, question, wanted
        self.inputs = question.inputs
        self.solver = solver_for(context.circuit)
        self.levels = list(_LEVELS)
        self.found: list[tuple[int, Digits]] = []
        self.probed = False

    def run(self) -> dict[str, Any]:
        steps: list[dict[str, Any]] = []
        try:
            for size in self.inputs.sizes:
                steps.append(self._step(size))
        except _Refuted:
            pass
        except Undecided as error:
            if not self.found:
                option = f"max_{self.inputs.measure}"
                reached = f"; no fault is left within {option} = {size - 1}" if steps else ""
                raise Undecided(f"at size {size} of {self.inputs.sizes[-1]}, {error}{reached}") from None
        return {"counterexamples": self.found} if self.found else {"steps": steps}

    def _fails(self, size: int, digits: Digits) -> bool:
        if not self.question.failure(size, digits):
            return False
        if (size, digits) not in self.found:
            self.found.append((size, digits))
        if len(self.found) == self.wanted:
            raise _Refuted
        return True

    def _step(self, size: int) -> dict[str, Any]:
        """Gates get about as much effort as it would take to evaluate every input, if that can be done."""
        evaluations = self.inputs.evaluations(size)
        effort = None if evaluations is None else self._effort(size, evaluations)
        cause = "the network's output comes too close to its threshold for the finest enclosure"
        try:
            while self.levels and (effort is None or self._worth_trying(effort)):
                if step := self._enclosed(size, self.levels[0], effort):
                    return step
                self._probe(size)
                self.levels.pop(0)
        except (TooLarge, TooHard) as error:
            cause = str(error)
            self._probe(size)
        if evaluations is None:
            raise Undecided(f"{cause}; try a smaller bound, or weights with fewer digits")
        for digits in self.question.failing(size):
            self._fails(size, list(digits))
        return {}

    def _effort(self, size: int, evaluations: int) -> int:
        network = self.question.network
        if isinstance(network, GraphNetwork):
            features = size * sum([layer.outputs for layer in network.layers], len(network.labels))
            return evaluations * features // _FEATURES_PER_CONFLICT
        return evaluations * _CONFLICTS_PER_STRING

    def _worth_trying(self, effort: int) -> bool:
        """A gate costs about as much as a conflict, and a finer enclosure has more than all before it."""
        return self.levels[0] == _LEVELS[0] or len(self.context.circuit.operands) <= effort

    def _enclosed(self, size: int, levels: int, effort: int | None) -> dict[str, Any] | None:
        """A step, unless the enclosure leaves too many inputs open."""
        comparison = Comparison.of(self.context, self.question, size)
        circuit = self.context.circuit
        rungs = [rung for axis in comparison.axes for rung in axis]
        conditions, exceptions = [comparison.open(levels)], []
        while (found := self._find(size, conditions, effort)) is not None:
            digits = _digits(circuit.evaluate(rungs, found), comparison)
            if self.question.failure(size, digits):
                smallest = self.solver.smallest(circuit.all_of(conditions), found, rungs)
                smaller = _digits(circuit.evaluate(rungs, smallest), comparison)
                digits = smaller if self.question.failure(size, smaller) else digits
            if not self._fails(size, digits):
                exceptions.append(digits)
            if len(exceptions) > _EXCEPTIONS:
                return None
            conditions.append(comparison.other_than(digits))
        return {"levels": levels} | ({"exceptions": exceptions} if exceptions else {})

    def _find(self, size: int, conditions: list[int], effort: int | None) -> Assignment | None:
        if not self.probed and (effort is None or effort > _EASY_CONFLICTS):
            try:
                return self.solver.find(*conditions, conflicts=_EASY_CONFLICTS)
            except TooHard:
                self._probe(size)
        if effort is not None:
            effort = _FREE_CONFLICTS + effort // (1 + len(self.context.circuit.operands) // _SMALL_CIRCUIT)
        return self.solver.find(*conditions, conflicts=effort)

    def _probe(self, least: int) -> None:
        """Before a hard proof, try random inputs of the sizes to come: a fault may show only on larger ones."""
        if self.probed:
            return
        self.probed = True
        random = Random(0)
        sizes = range(least, self.inputs.sizes[-1] + 1)
        for size in sizes[:: -(len(sizes) // _PROBED_SIZES + 1)][::-1]:
            radices = self.inputs.radices(size)
            for _ in range(_PROBES):
                density = random.random()
                digits = [
                    random.randrange(radix > 1, radix) * (random.random() < density) for radix in radices
                ]
                if self.question.failure(size, digits):
                    self._fails(size, self._shrunk(size, digits))

    def _shrunk(self, size: int, digits: Digits) -> Digits:
        for position in range(len(digits)):
            fewer = [*digits[:position], 0, *digits[position + 1 :]]
            if digits[position] and self.question.failure(size, fewer):
                digits = fewer
        return digits


def _digits(values: list[int], comparison: Comparison) -> Digits:
    remaining = iter(values)
    return [sum(islice(remaining, len(axis))) for axis in comparison.axes]
