"""Corollary 3.5: Theorem 3.4's conditions, for a translation into a language that is equivalent to a class."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nesyformal.claims.definitions import equivalence
from nesyformal.claims.transfer.logics import Transfer
from nesyformal.claims.transfer.translation import Translation
from nesyformal.context import Context
from nesyformal.results import Counterexample, Result, all_of
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    equivalence.check_options(theory, claim.options, len(Translation(claim.options).g))


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    transfer = Transfer.of(context, claim)
    translation = transfer.translation
    classes = equivalence.compare(context.theory, claim.options, [len(translation.g)])
    parts = [*transfer.parts(argument), _stays_inside(translation, claim.options), *classes.parts]
    result = all_of(parts, "the source sentences are semantically equivalent to a subset of the class")
    return replace(result, bound=f"{translation.bound}; {classes.bound}", assumptions=classes.assumptions)


def _stays_inside(translation: Translation, options: Mapping[str, Any]) -> Result:
    name, atoms = "f stays in the language", len(translation.g)
    language = equivalence.model_sets(options, atoms)
    interpretations = [equivalence.interpretation_at(row, translation.g) for row in range(2**atoms)]
    for _, target in translation.knowledge_bases:
        if sum(target.has(each) << row for row, each in enumerate(interpretations)) not in language:
            why = f"no knowledge base of the language has the models of {target.text}"
            return Result("refuted", why, Counterexample(broken=[why]), claim=name)
    return Result("proved", "each f(L) has the models of a knowledge base of the language", claim=name)
