"""Theorem 3.4: an encoding of f(L) is an encoding of L, if g is a bijection that respects models and f respects
entailment. The proof needs the second condition of whole knowledge bases, which is reported on its own.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from nesyformal.circuit import FALSE, TRUE
from nesyformal.claims.transfer.conditions import Case, Condition, judge_condition, renamed, twin_inputs
from nesyformal.claims.transfer.translation import ModelSet, Translation
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.results import Counterexample, Result, all_of
from nesyformal.theory import Claim, Theory

ENTAILMENT = "entailment"


def validate(theory: Theory, claim: Claim) -> None:
    Translation(claim.options)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    transfer = Transfer.of(context, claim)
    result = all_of(transfer.parts(argument), "an encoding of f(L) under i is an encoding of L under g⁻¹∘i")
    return replace(result, bound=transfer.translation.bound)


class Transfer:
    @staticmethod
    def of(context: Context, claim: Claim) -> "Transfer":
        return context.once(claim, lambda: Transfer(context, Translation(claim.options)))

    def __init__(self, context: Context, translation: Translation):
        self.context, self.translation, circuit = context, translation, context.circuit
        self.source = {atom: circuit.input(f"source {atom}") for atom in translation.source_atoms}
        self.target = {atom: circuit.input(f"target {atom}") for atom in translation.g}
        inputs = list(self.source.values())
        self.twins = twin_inputs(circuit, inputs)
        image = {atom: formula.literal(circuit, self.source) for atom, formula in translation.g.items()}
        same_image = circuit.equal(image.values(), renamed(circuit, list(image.values()), inputs, self.twins))
        even = len(self.source) == len(self.target)
        uneven = Counterexample(broken=[f"the logics have {len(self.source)} and {len(self.target)} atoms"])
        bijection = [
            Case(circuit.all_of((same_image, -circuit.equal(inputs, self.twins))), self._collision),
            Case(FALSE if even else TRUE, lambda _: None if even else uneven),
        ]
        cases = [
            Case(
                circuit.differ(source.literal(circuit, self.source), target.literal(circuit, image)),
                partial(self._disagreement, source, target),
            )
            for source, target in translation.knowledge_bases
        ]
        count = len(translation.pairs)
        self.conditions = [
            Condition("bijection", "g is one to one, and onto", bijection),
            Condition("sentences", "m is a model of l exactly when g(m) is one of f(l)", cases[:count]),
            Condition("knowledge bases", "m is a model of L exactly when g(m) is one of f(L)", cases[count:]),
        ]

    def parts(self, argument: Mapping[str, Any]) -> list[Result]:
        parts = [judge_condition(self.context, each, argument[each.name]) for each in self.conditions]
        if all(parts):
            return [*parts, Result("proved", "it follows from the conditions above", claim=ENTAILMENT)]
        return [*parts, replace(self._entailment(argument[ENTAILMENT]), claim=ENTAILMENT)]

    def entailments(self) -> list[tuple[int, int]]:
        """Each knowledge base with each sentence, by their numbers."""
        translation = self.translation
        return [(k, s) for k in range(len(translation.subsets)) for s in range(len(translation.pairs))]

    def countermodel(self, side: int, premise: int, conclusion: int) -> int:
        def models(number: int) -> int:
            build: Callable[[], int] = partial(
                self.translation.knowledge_bases[number][side].literal,
                self.context.circuit,
                (self.source, self.target)[side],
            )
            return self.context.once((self, side, number), build)

        return self.context.circuit.all_of((models(premise), -models(conclusion)))

    def _entailment(self, stored: list[list[list[str] | None]]) -> Result:
        """`stored` gives, in order and for each logic, the true atoms of a countermodel, or None."""
        bases, pairs, held = self.translation.knowledge_bases, self.entailments(), []
        for (premise, conclusion), found in zip(pairs, stored):
            shown = []
            for side, true in zip((0, 1), found, strict=True):
                if true is None:
                    held.append(self.countermodel(side, premise, conclusion))
                    continue
                model = {atom: atom in true for atom in (self.source, self.target)[side]}
                replays = bases[premise][side].has(model) and not bases[conclusion][side].has(model)
                confirm(replays, "a countermodel does not replay")
                shown.append((side, model))
            if len(shown) == 1:
                ((side, model),) = shown
                self.context.impossible(held[-1])
                left, right = bases[premise], bases[conclusion]
                why = f"{left[1 - side].text} entails {right[1 - side].text}, but "
                why += f"{left[side].text} does not entail {right[side].text}"
                return Result("refuted", why, Counterexample((), model, None, [why]))
        confirm(len(stored) == len(pairs), "an entailment is left out")
        self.context.impossible(self.context.circuit.any_of(held))
        return Result("proved", "L entails l exactly when f(L) entails f(l)")

    def _collision(self, true: set[int]) -> Counterexample:
        first, second = (
            {atom: node in true for atom, node in zip(self.source, nodes)}
            for nodes in (self.source.values(), self.twins)
        )
        image = self.translation.image
        confirm(first != second and image(first) == image(second), "the interpretations do not collide")
        why = "g sends two interpretations to one"
        return Counterexample((), first, None, [why], {"other interpretation": second})

    def _disagreement(self, source: ModelSet, target: ModelSet, true: set[int]) -> Counterexample:
        model = {atom: node in true for atom, node in self.source.items()}
        image = self.translation.image(model)
        confirm(source.has(model) != target.has(image), "the logics agree on the interpretation")
        first, second = ("a", "no") if source.has(model) else ("no", "a")
        why = f"m is {first} model of {source.text}, but g(m) is {second} model of {target.text}"
        return Counterexample((), model, None, [why], {"g(m)": image})
