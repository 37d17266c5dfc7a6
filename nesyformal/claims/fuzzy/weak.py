"""Definition 3.2 as written: M_N ⊆ M_L, and every sentence that holds throughout M_N follows from L.

With min, max and 1 − x, whether a formula exceeds u is monotone in which literals do. So if any sentence
tells M_N from a model M, one of this kind does: the clause of all literals that are at most u in M exceeds u.
Atoms without a neuron cannot help such a clause.

Gödel's implication can also test how the literals are ordered, and where their order is the same a formula is one of
them. So there the clause need only exceed u on the members that order the literals as M does.

With Łukasiewicz connectives M_N is itself the models of a sentence (McNaughton). With product connectives,
(1 − x^n)^m is as near a step as one likes, so a sentence can cut any point from M_N. In both, the claim is
`semantic-encoding`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from operator import itemgetter
from typing import Any

from nesyformal.claims.fuzzy import encodes
from nesyformal.claims.fuzzy.probe import Probe, fuzzy_of, grid_of, member_of, validate
from nesyformal.claims.fuzzy.reals import Reals, stored_degree, stored_degrees
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.exact import spelled
from nesyformal.logic.formula import Formula
from nesyformal.logic.fuzzy import Degrees, Fuzzy, FuzzySentence
from nesyformal.obligations import SmtUnsatisfiable
from nesyformal.results import Counterexample, Result, refuted
from nesyformal.smtlib import Term, every, negated, some
from nesyformal.theory import Claim

__all__ = ["judge", "validate"]

_FALSE, _TRUE = Formula.join("false"), Formula.join("true")


def settles(knowledge: Fuzzy, strong: Result) -> bool:
    """Whether the verdict on `semantic-encoding` is this claim's too."""
    shown = member_of(strong)
    missed = shown is not None and knowledge.is_model(shown)
    return knowledge.connectives.family in ("lukasiewicz", "product") or not missed


def _literals(context: Context, degrees: Mapping[str, Any]) -> dict[Formula, Any]:
    return {
        Formula.atom(atom, positive): degrees[atom] if positive else 1 - degrees[atom]
        for atom in grid_of(context).degrees
        for positive in (True, False)
    }


def _order(context: Context, degrees: Degrees) -> list[tuple[Formula, Formula, bool]]:
    """Neighbours among the sorted literals and constants, and whether they are equal. Nothing, unless Gödel's."""
    if fuzzy_of(context.theory).connectives.family != "godel":
        return []
    ranked = sorted({_FALSE: 0, **_literals(context, degrees), _TRUE: 1}.items(), key=itemgetter(1))
    return [(lower, upper, a == b) for (lower, a), (upper, b) in pairwise(ranked)]


def _clause(context: Context, model: Degrees, level: Fraction) -> Formula:
    return Formula.join("or", [literal for literal, own in _literals(context, model).items() if own <= level])


def clause_probe(context: Context, model: Degrees, level: Fraction) -> Probe:
    def at_most(a: Formula, b: Formula) -> Formula:
        """1 or 0."""
        return Formula.join("implies", [Formula.join("not", [Formula.join("implies", [a, b])]), _FALSE])

    disorders = [
        Formula.join("or", [Formula.join("not", [at_most(a, b)]), Formula.join("not", [at_most(b, a)])])
        if equal
        else at_most(b, a)
        for a, b, equal in _order(context, model)
    ]
    sentence = FuzzySentence(Formula.join("or", [*disorders, _clause(context, model, level)]))
    return Probe(context, Fuzzy([sentence], fuzzy_of(context.theory).connectives), level, strict=True)


def told_apart(context: Context, members: Sequence[Degrees]) -> tuple[Reals, Term, str]:
    """A script for: some model, at some level, has a clause that exceeds the level on all of `members`."""
    reals = Reals(context.theory.reading.vocabulary)
    level, constant = reals.script.real(0), reals.script.constant
    terms = {_FALSE: constant(0), **_literals(context, reals.terms), _TRUE: constant(1)}
    conditions = [reals.is_model(fuzzy_of(context.theory)), level < 1]
    for member in members:
        exceeds = [
            every([terms[each] <= level, level < own]) for each, own in _literals(context, member).items()
        ]
        order = [
            terms[a].equals(terms[b]) if equal else terms[a] < terms[b]
            for a, b, equal in _order(context, member)
        ]
        conditions.append(some([*exceeds, *map(negated, order)]))
    return reals, level, reals.script.text(*conditions)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    knowledge = fuzzy_of(context.theory)
    strong = encodes.judge(context, claim, argument["strong"])
    if settles(knowledge, strong):
        return strong
    members = []
    for stored in argument["clauses"]:
        model = stored_degrees(stored["model"], context.theory.reading.vocabulary)
        level = stored_degree(stored["level"])
        if (member := member_of(outcome := clause_probe(context, model, level).judge(stored))) is not None:
            members.append(member)
            continue
        confirm(outcome and knowledge.is_model(model), "the separating clause does not replay")
        where = " that orders the literals as this model does" if _order(context, model) else ""
        clause = _clause(context, model, level)
        why = f"{clause} is at most {spelled(level)} in this model, and in no member of M_N{where}"
        reason = f"the network entails more than the knowledge base: {why}"
        return replace(
            refuted(reason, [Counterexample((), model, None, [why])]), assumptions=strong.assumptions
        )
    context.require(SmtUnsatisfiable(told_apart(context, members)[2]))
    reason = "M_N holds only some of the models, but no sentence tells it from them all"
    return Result("proved", reason, assumptions=strong.assumptions)
