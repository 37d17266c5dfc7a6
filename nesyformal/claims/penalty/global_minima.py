"""The hypothesis of Proposition 4.4: every limit state is a global minimum of the energy, hidden neurons included.

With `every`, also what its proof takes for granted: every global minimum is a limit state.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nesyformal.claims.penalty import encodes
from nesyformal.claims.penalty.optimum import penalty_of
from nesyformal.context import Context
from nesyformal.errors import InputError
from nesyformal.networks.hopfield import energy, penalty_knowledge, with_visible
from nesyformal.networks.network import Network
from nesyformal.networks.stochastic import StochasticNetwork
from nesyformal.results import Counterexample, Result
from nesyformal.theory import Claim, Theory


def _derived(theory: Theory, claim: Claim) -> Theory:
    network = theory.network
    assert network is not None
    terms = energy(network)
    assert isinstance(network, Network | StochasticNetwork)
    for name in network.held:
        cause = f"the neuron {name!r} is held, so the network does not minimise the energy over it"
        raise InputError(cause, "give it symmetric weights, or fold its value into the biases")
    knowledge, network = penalty_knowledge(terms, network.names), with_visible(network, network.names)
    kind = "semantic-encoding" if claim.options.get("every") else "neural-model"
    return Theory(network, knowledge, [Claim(kind, counterexamples=claim.counterexamples)])


def energy_context(context: Context, claim: Claim) -> Context:
    return context.about(("energy", claim), lambda: _derived(context.theory, claim))


def validate(theory: Theory, claim: Claim) -> None:
    if not isinstance(claim.options.get("every", False), bool):
        raise InputError(f"every is {claim.options['every']!r}", "it must be true or false")
    _derived(theory, claim)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    inner = energy_context(context, claim)
    result = encodes.judge(inner, inner.theory.claims[0], argument)
    if result.counterexample is None:
        what = "exactly the global minima" if claim.options.get("every") else "all global minima"
        return replace(result, reason=f"the limit states are {what} of the energy")
    knowledge = penalty_of(inner)
    least = knowledge.penalty({atom: atom in argument["optimum"]["true"] for atom in knowledge.atoms})

    def in_terms_of_energy(found: Counterexample) -> Counterexample:
        why = "a global minimum of the energy is not a limit state"
        if found.states:
            penalty = knowledge.penalty(found.interpretation or {})
            assert penalty is not None and least is not None
            what = "a spurious local minimum" if found.period == 1 else "a limit state"
            bound = "" if "cores" in argument["optimum"] else "at least "
            why = f"{what} lies {bound}{penalty - least} above the least energy"
        return replace(found, broken=[why])

    first, *more = map(in_terms_of_energy, [result.counterexample, *result.more_counterexamples])
    return replace(result, reason=first.broken[0], counterexample=first, more_counterexamples=more)
