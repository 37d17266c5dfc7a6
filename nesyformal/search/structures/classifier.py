"""Takes the sizes in turn, so that a counterexample is small, and refines the enclosure where it must."""

from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import Any

from nesyformal.circuit.quantities import TooLarge
from nesyformal.claims.structures.classifier import MAX_EVALUATED, Comparison, Question, question_of
from nesyformal.context import Context
from nesyformal.engines.boolean import Assignment, TooHard, solver_for
from nesyformal.errors import Undecided
from nesyformal.theory import Claim

_LEVELS = (32, 64, 128, 256, 512, 1024, 4096)
_EXCEPTIONS = 12  # for one size, before the enclosure is refined
_CHEAP_TO_EVALUATE = 2**10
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
        count = self.inputs.count(size)
        try:
            while self.levels:
                exceptions = []
                for digits in self._left_open(size, self.levels[0]):
                    if not self._fails(size, digits):
                        exceptions.append(digits)
                    if len(exceptions) > _EXCEPTIONS:
                        break
                else:
                    return {"levels": self.levels[0]} | ({"exceptions": exceptions} if exceptions else {})
                if count <= _CHEAP_TO_EVALUATE:
                    break
                self._probe(size)
                self.levels.pop(0)
            cause = "the network's output comes too close to its threshold for the finest enclosure"
        except TooLarge as error:
            cause = str(error)
            self._probe(size)
        if count > MAX_EVALUATED:
            raise Undecided(f"{cause}; try a smaller bound, or weights with fewer digits")
        for each in self.inputs.every(size):
            self._fails(size, list(each))
        return {}

    def _left_open(self, size: int, levels: int) -> Iterator[Digits]:
        comparison = Comparison.of(self.context, self.question, size)
        circuit = self.context.circuit
        rungs = [rung for axis in comparison.axes for rung in axis]
        conditions = [comparison.open(levels)]
        while (found := self._find(size, conditions)) is not None:
            digits = _digits(circuit.evaluate(rungs, found), comparison)
            if self.question.failure(size, digits):
                smallest = self.solver.smallest(circuit.all_of(conditions), found, rungs)
                smaller = _digits(circuit.evaluate(rungs, smallest), comparison)
                digits = smaller if self.question.failure(size, smaller) else digits
            yield digits
            conditions.append(comparison.other_than(digits))

    def _find(self, size: int, conditions: list[int]) -> Assignment | None:
        if not self.probed:
            try:
                return self.solver.find(*conditions, conflicts=_EASY_CONFLICTS)
            except TooHard:
                self._probe(size)
        return self.solver.find(*conditions)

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
