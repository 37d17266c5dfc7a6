"""Gathers members of M_N until no clause tells them from a model, or one tells all of M_N from it."""

from fractions import Fraction
from typing import Any

from nesyformal.claims.fuzzy import encodes as judged
from nesyformal.claims.fuzzy.probe import fuzzy_of, member_of
from nesyformal.claims.fuzzy.weak import clause_probe, settles, told_apart
from nesyformal.context import Context
from nesyformal.logic.fuzzy import Degrees
from nesyformal.search.fuzzy import encodes
from nesyformal.search.fuzzy.probe import argue, solved, stored
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    argument: dict[str, Any] = {"strong": encodes.search(context, claim), "clauses": []}
    if settles(fuzzy_of(context.theory), judged.judge(context, claim, argument["strong"])):
        return argument
    members: list[Degrees] = []
    while True:
        reals, level_term, script = told_apart(context, members)
        if (found := solved(script)) is None:
            return argument
        model = {atom: Fraction(found.get(term.name, 0)) for atom, term in reals.terms.items()}
        level = Fraction(found.get(level_term.name, 0))
        probe = clause_probe(context, model, level)
        clause = {**argue(probe), "model": stored(model), "level": str(level)}
        if (member := member_of(probe.on_grid(clause))) is None:
            return {**argument, "clauses": [clause]}
        members.append(member)
        argument["clauses"].append(clause)
