from typing import Any

from nesyformal.claims.fuzzy.entails import countermodel, query_of
from nesyformal.claims.fuzzy.probe import Probe, fuzzy_of
from nesyformal.claims.fuzzy.reals import Reals
from nesyformal.context import Context
from nesyformal.search.fuzzy.probe import argue, degrees_in, solved, stored
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    query, knowledge = query_of(context.theory, claim), fuzzy_of(context.theory)
    if context.theory.network is not None:
        return argue(Probe(context, query, wanted=claim.counterexamples))
    reals, script = countermodel(context.theory, query)
    if (found := solved(script)) is not None:
        model = degrees_in(
            reals, found, lambda model: knowledge.is_model(model) and not query.is_model(model)
        )
        return {"countermodel": stored(model)}
    reals = Reals(knowledge.atoms)
    return {"no_models": solved(reals.script.text(reals.is_model(knowledge))) is None}
