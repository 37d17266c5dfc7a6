from typing import Any

from nesyformal.claims.fuzzy.encodes import stray_model
from nesyformal.claims.fuzzy.probe import Probe, fuzzy_of
from nesyformal.context import Context
from nesyformal.search.dispatch import search_derived
from nesyformal.search.fuzzy.probe import argue, degrees_in, solved, stored
from nesyformal.theory import Claim


def search(context: Context, claim: Claim) -> dict[str, Any]:
    probe = Probe(context, fuzzy_of(context.theory), wanted=claim.counterexamples)
    models = argue(probe)
    if claim.kind == "neural-model" or not probe.on_grid(models):
        return {"models": models}
    reals, script = stray_model(probe, models)
    if (found := solved(script)) is None:
        return {
            "models": models,
            "every": search_derived(*probe.passed_on("semantic-encoding", probe.cubes(models))),
        }
    exact = {atom: found.get(term.name, 0) for atom, term in reals.terms.items()}

    def replays(model: Any) -> bool:
        """Rounding must not move a degree on to its neuron's grid, or off it."""
        same = all(
            model[a] == exact[a]
            for a, own in probe.grid.degrees.items()
            if model[a] in own or exact[a] in own
        )
        return same and probe.knowledge.is_model(model)

    return {"models": models, "missed": stored(degrees_in(reals, found, replays))}
