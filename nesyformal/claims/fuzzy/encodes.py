"""`neural-model` and `semantic-encoding` with fuzzy knowledge."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from nesyformal.claims.fuzzy.probe import Probe, fuzzy_of, member_of, validate
from nesyformal.claims.fuzzy.reals import Reals, stored_degrees
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.exact import spelled
from nesyformal.logic.fuzzy import Fuzzy
from nesyformal.obligations import SmtUnsatisfiable
from nesyformal.results import MAX_REASONS_SHOWN, Counterexample, Result
from nesyformal.smtlib import every, negated
from nesyformal.theory import Claim

__all__ = ["judge", "validate"]


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    probe = Probe(context, fuzzy_of(context.theory), wanted=claim.counterexamples)
    result = with_broken_sentences(probe.judge(argument["models"]), probe.knowledge)
    if not result or claim.kind == "neural-model":
        return result
    if "missed" in argument:
        return _off_the_grid(probe, argument, result)
    context.require(SmtUnsatisfiable(stray_model(probe, argument["models"])[1]))
    result = probe.on_grid({**argument["models"], "claim": argument["every"]}, "semantic-encoding")
    if result.counterexample:
        missed = [result.counterexample, *result.more_counterexamples]
        confirm(
            all(not each.states and probe.knowledge.is_model(each.interpretation or {}) for each in missed),
            "a missed model is no model",
        )
    return result


def with_broken_sentences(result: Result, knowledge: Fuzzy) -> Result:
    if member_of(result) is None:
        return result
    assert result.counterexample is not None
    first, *more = (
        replace(found, broken=list(islice(knowledge.broken(found.interpretation or {}), MAX_REASONS_SHOWN)))
        for found in (result.counterexample, *result.more_counterexamples)
    )
    reason = f"the network reaches an interpretation that is not a model: {first.broken[0]}"
    return replace(result, reason=reason, counterexample=first, more_counterexamples=more)


def stray_model(probe: Probe, argument: Mapping[str, Any]) -> tuple[Reals, str]:
    """A script for: a model gives an atom a degree that its neuron lacks, or lies outside the cubes that hold M_N."""
    reals = Reals(probe.context.theory.reading.vocabulary)
    inside = every([reals.within(probe.grid.degrees), *map(reals.agrees, probe.cubes(argument))])
    return reals, reals.script.text(reals.is_model(probe.knowledge), negated(inside))


def _off_the_grid(probe: Probe, argument: Mapping[str, Any], proved: Result) -> Result:
    model = stored_degrees(argument["missed"], probe.context.theory.reading.vocabulary)
    reasons = [
        f"no state gives {atom} the degree {spelled(model[atom])}"
        for atom, degrees in probe.grid.degrees.items()
        if model[atom] not in degrees
    ]
    if not all(any(cube.items() <= model.items() for cube in own) for own in probe.cubes(argument["models"])):
        reasons.append("no limit state stands for it")
    confirm(reasons and probe.knowledge.is_model(model), "the missed model does not replay")
    found = Counterexample((), model, None, reasons[:MAX_REASONS_SHOWN])
    return replace(
        proved, verdict="refuted", reason=f"the network misses a model: {reasons[0]}", counterexample=found
    )
