"""Definition 3.2 as written: M_N ⊆ M_L, and every sentence that holds throughout M_N follows from L.

With min, max and 1 − x, whether a formula exceeds u is monotone in which literals do. So if any sentence
tells M_N from a model M, one of this kind does: the clause of all literals that are at most u in M exceeds u.
Atoms without a neuron cannot help such a clause. With Łukasiewicz connectives, which product connectives with
their residuum can define, M_N is itself the models of a sentence (McNaughton), so the claim is `semantic-encoding`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from nesyformal.claims.fuzzy import encodes
from nesyformal.claims.fuzzy.probe import Probe, fuzzy_of, grid_of, member_of, validate
from nesyformal.claims.fuzzy.reals import Reals, stored_degrees
from nesyformal.context import Context
from nesyformal.errors import Undecided, confirm
from nesyformal.exact import spelled
from nesyformal.logic.formula import Formula
from nesyformal.logic.fuzzy import Degrees, Fuzzy, FuzzySentence
from nesyformal.logic.fuzzy_connectives import Connectives
from nesyformal.obligations import SmtUnsatisfiable
from nesyformal.results import Counterexample, Result
from nesyformal.smtlib import Term, every, some
from nesyformal.theory import Claim

__all__ = ["judge", "validate"]


def settles(connectives: Connectives, strong: Result) -> bool:
    """Whether the verdict on `semantic-encoding` is this claim's too."""
    missed = strong.counterexample is not None and not strong.counterexample.states
    expressive = connectives.family == "lukasiewicz" or connectives == Connectives("product", material=False)
    return expressive or not missed


def clause_probe(context: Context, model: Degrees, level: Fraction) -> Probe:
    literals = [
        Formula.atom(atom, positive)
        for atom in grid_of(context).degrees
        for positive in (True, False)
        if (model[atom] if positive else 1 - model[atom]) <= level
    ]
    return Probe(context, Fuzzy([FuzzySentence(Formula.join("or", literals))]), level, strict=True)


def told_apart(context: Context, members: Sequence[Degrees]) -> tuple[Reals, Term, str]:
    """A script for: some model, at some level, has a clause that exceeds the level on all of `members`."""
    reals = Reals(context.theory.reading.vocabulary)
    level = reals.script.real(0, 1)
    exceeded = [
        some(
            every([term <= level, level < degree])
            for atom in grid_of(context).degrees
            for term, degree in ((reals.terms[atom], member[atom]), (1 - reals.terms[atom], 1 - member[atom]))
        )
        for member in members
    ]
    return reals, level, reals.script.text(reals.is_model(fuzzy_of(context.theory)), *exceeded)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    knowledge = fuzzy_of(context.theory)
    strong = encodes.judge(context, claim, argument["strong"])
    if settles(knowledge.connectives, strong):
        return strong
    members = []
    for stored in argument["clauses"]:
        model, level = (
            stored_degrees(stored["model"], context.theory.reading.vocabulary),
            Fraction(stored["level"]),
        )
        probe = clause_probe(context, model, level)
        if (member := member_of(outcome := probe.judge(stored))) is not None:
            members.append(member)
            continue
        confirm(outcome and level >= 0 and knowledge.is_model(model), "the separating clause does not replay")
        confirm(knowledge.connectives.family != "product", "the clause needs max")
        why = f"{probe.knowledge.sentences[0].formula} is above {spelled(level)} throughout M_N, but not in this model"
        found = Counterexample((), model, None, [why])
        return replace(
            strong,
            reason=f"the network entails more than the knowledge base: {why}",
            counterexample=found,
            more_counterexamples=(),
        )
    if knowledge.connectives.family != "min-max":
        raise Undecided(
            f"the network misses a model, and whether a sentence with {knowledge.connectives.family} connectives "
            "can say so is not decided; claim semantic-encoding"
        )
    context.require(SmtUnsatisfiable(told_apart(context, members)[2]))
    reason = "M_N holds only some of the models, but no sentence tells it from them all"
    return Result("proved", reason, assumptions=strong.assumptions)
