"""Definition 3.5: the claims of Definition 3.2 with X_P,inf in place of X_inf."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nesyformal import catalogue
from nesyformal.claims.stochastic.moves import network_of
from nesyformal.claims.stochastic.recurrent import AtRest, at_rest, replayed, require
from nesyformal.context import Context
from nesyformal.networks.stochastic import StochasticNetwork
from nesyformal.results import Result
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    assert isinstance(theory.network, StochasticNetwork)
    catalogue.validate(Theory(AtRest(theory.network), theory.stated_knowledge, [claim], theory.encoding))


def judge_at_rest(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    inner = at_rest(context, argument["recurrent"])
    return catalogue.judge_of(inner.theory, claim).judge(inner, claim, argument["claim"])  # type: ignore[no-any-return]


def shows_non_model(context: Context, result: Result) -> bool:
    """Such a refutation stands whatever other states recur."""
    found = result.counterexample
    return context.theory.encoding.aggregation == "union" and bool(
        found and found.states and found.interpretation
    )


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    network = network_of(context)
    result = judge_at_rest(context, claim, argument)
    require(context, argument["recurrent"], complete=not shows_non_model(context, result))
    return replace(
        result,
        counterexample=result.counterexample and replayed(network, result.counterexample),
        more_counterexamples=[replayed(network, found) for found in result.more_counterexamples],
        assumptions=[*network.assumptions(), *result.assumptions],
    )
