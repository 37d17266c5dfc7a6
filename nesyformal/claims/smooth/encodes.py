"""`neural-model`, `semantic-encoding` and `entails`. Regions bound X_inf from above, and traps from below."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

from nesyformal.claims.finite.replay import interpretation_of
from nesyformal.claims.smooth import signs
from nesyformal.claims.smooth.decoding import Cube, Decoder, enclosures_of
from nesyformal.claims.smooth.traps import Trap, replay
from nesyformal.context import Context
from nesyformal.encodings.base import atom_inputs
from nesyformal.errors import confirm
from nesyformal.logic.knowledge import BooleanKnowledge
from nesyformal.results import MAX_REASONS_SHOWN, Counterexample, Result, refuted
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    Decoder(theory)
    if claim.kind == "entails":
        theory.query(claim.options["formula"])


class Target:
    """The models that M_N is compared with."""

    @staticmethod
    def of(context: Context, claim: Claim) -> "Target":
        return context.once(("target", claim), lambda: Target(context, claim))

    def __init__(self, context: Context, claim: Claim):
        theory, self.circuit = context.theory, context.circuit
        knowledge = theory.query(claim.options["formula"]) if claim.kind == "entails" else theory.knowledge
        assert isinstance(knowledge, BooleanKnowledge)
        self.knowledge = knowledge
        self.atoms = atom_inputs(self.circuit, theory.reading.vocabulary)

    @cached_property
    def is_model(self) -> int:
        return self.knowledge.models(self.circuit, self.atoms)

    def within(self, cube: Cube) -> int:
        return self.circuit.all_of([self.atoms[atom] * (1 if value else -1) for atom, value in cube.items()])


def reading_of(context: Context, trap: Trap) -> Cube:
    return Decoder.of(context).cube(trap.boxes[0], enclosures_of(context).grid)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    if "signs" in argument:
        return signs.judge(context, claim, argument["signs"])
    if "non_models" in argument:
        result = _non_models(context, claim, argument["non_models"])
    elif "clash" in argument:
        result = _empty_intersection(context, argument["clash"])
    else:
        result = _by_regions(context, claim, argument)
    return replace(result, assumptions=Decoder.of(context).assumptions())


def _non_models(context: Context, claim: Claim, stored: list[Mapping[str, Any]]) -> Result:
    """Under intersection, M_N is this state's i(x) or is empty: the claim fails either way."""
    found = []
    for entry in stored:
        trap = replay(context, entry["trap"])
        cube, member = (
            reading_of(context, trap),
            interpretation_of(context.theory.reading.vocabulary, entry["true"]),
        )
        broken = list(islice(Target.of(context, claim).knowledge.broken(member), MAX_REASONS_SHOWN))
        stands_for = Decoder.of(context).is_whole(cube) and cube.items() <= member.items()
        confirm(broken and stands_for, "a non-model does not replay")
        found.append(trap.counterexample(member, broken))
    return refuted(f"the network reaches an interpretation that is not a model: {found[0].broken[0]}", found)


def _empty_intersection(context: Context, stored: list[Mapping[str, Any]]) -> Result:
    traps = [replay(context, entry) for entry in stored]
    first, second = (reading_of(context, trap) for trap in traps)
    clashing = [atom for atom in first if second.get(atom, first[atom]) != first[atom]]
    confirm(clashing and context.theory.encoding.aggregation == "intersection", "the two traps do not clash")
    why = f"{clashing[0]} is true in one limit state and false in another"
    return refuted(f"M_N is empty: {why}", [trap.counterexample(None, [why]) for trap in traps])


def _by_regions(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    """Every run is bounded in the end, so X_inf is not empty."""
    from nesyformal.claims.smooth.regions import cubes, follow

    decoder, target, circuit = Decoder.of(context), Target.of(context, claim), context.circuit
    confirm(decoder.network.band is None, "a banded network is judged by its signs")
    regions = follow(context, argument, 1)
    readings = [cube for region in regions for cube in cubes(decoder, region)]
    if "missed" in argument:
        model = interpretation_of(context.theory.reading.vocabulary, argument["missed"])
        outside = not any(cube.items() <= model.items() for cube in readings)
        is_model = claim.kind == "semantic-encoding" and target.knowledge.is_model(model)
        confirm(outside and is_model, "the missed model may be reached")
        why = "no limit state stands for it"
        return refuted(f"the network misses a model: {why}", [Counterexample((), model, None, [why])])
    context.impossible(circuit.any_of(map(target.within, readings)), -target.is_model)
    if context.theory.encoding.aggregation == "intersection":
        alike = decoder.is_whole(readings[0]) and all(cube == readings[0] for cube in readings)
        confirm(alike, "the limit states may disagree")
    scope = "every run ends in " + (
        "an invariant region" if len(regions) == 1 else f"one of {len(regions):,} invariant regions"
    )
    if claim.kind != "semantic-encoding":
        what = "satisfy the formula" if claim.kind == "entails" else "are models"
        return Result("proved", f"M_N is not empty and all its members {what}: {scope}")
    reached = [reading_of(context, replay(context, entry)) for entry in argument["traps"]]
    confirm(all(map(decoder.is_whole, reached)), "a trap has more than one reading")
    context.impossible(target.is_model, -circuit.any_of(map(target.within, reached)))
    return Result("proved", f"the limit states stand for exactly the models: {scope}")
