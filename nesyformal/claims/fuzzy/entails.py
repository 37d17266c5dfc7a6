"""Every member of M_N satisfies some interval sentences; without a network, every model does (Example 2.3)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nesyformal.claims.fuzzy.encodes import with_broken_sentences
from nesyformal.claims.fuzzy.grid import Grid
from nesyformal.claims.fuzzy.probe import Probe, fuzzy_of
from nesyformal.claims.fuzzy.reals import Reals, stored_degrees
from nesyformal.context import Context
from nesyformal.errors import InputError, confirm
from nesyformal.logic.formula_syntax import is_blank
from nesyformal.logic.fuzzy import Fuzzy, FuzzySentence
from nesyformal.obligations import SmtUnsatisfiable
from nesyformal.results import Counterexample, Result, refuted
from nesyformal.smtlib import negated
from nesyformal.theory import Claim, Theory


def query_of(theory: Theory, claim: Claim) -> Fuzzy:
    given = claim.options["formula"]
    if isinstance(given, str):
        sentences = [FuzzySentence.parse(line) for line in given.split("\n") if not is_blank(line)]
    else:
        sentences = [given if isinstance(given, FuzzySentence) else FuzzySentence(theory.formula(given))]
    if not sentences:
        raise InputError("the formula is empty", 'write, say, "[0.4, 0.5]: B"')
    for sentence in sentences:
        theory.formula(sentence.formula)
    return Fuzzy(sentences, fuzzy_of(theory).connectives)


def validate(theory: Theory, claim: Claim) -> None:
    Grid(theory)
    query_of(theory, claim)


def countermodel(theory: Theory, query: Fuzzy) -> tuple[Reals, str]:
    reals = Reals(theory.reading.vocabulary)
    return reals, reals.script.text(reals.is_model(fuzzy_of(theory)), negated(reals.is_model(query)))


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    theory = context.theory
    query, knowledge = query_of(theory, claim), fuzzy_of(theory)
    if theory.network is not None:
        result = with_broken_sentences(
            Probe(context, query, wanted=claim.counterexamples).judge(argument), query
        )
        return (
            replace(result, reason="M_N is not empty and all its members satisfy the formula")
            if result
            else result
        )
    if "countermodel" in argument:
        model = stored_degrees(argument["countermodel"], knowledge.atoms)
        broken = list(query.broken(model))
        confirm(broken and knowledge.is_model(model), "the countermodel does not replay")
        return refuted(f"a model breaks the formula: {broken[0]}", [Counterexample((), model, None, broken)])
    if argument.get("no_models"):
        reals = Reals(knowledge.atoms)
        context.require(SmtUnsatisfiable(reals.script.text(reals.is_model(knowledge))))
        return Result("proved", "the knowledge base has no model, so it entails everything")
    context.require(SmtUnsatisfiable(countermodel(theory, query)[1]))
    return Result("proved", "every model satisfies the formula, over all real degrees")
