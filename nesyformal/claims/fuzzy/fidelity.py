"""Fid_fuzzy (Definition 3.7): the least satisfaction over M_N, between a proved bound and a member's score."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from nesyformal.claims.fuzzy.encodes import with_broken_sentences
from nesyformal.claims.fuzzy.grid import Grid
from nesyformal.claims.fuzzy.probe import Probe, fuzzy_of, member_of
from nesyformal.claims.fuzzy.reals import stored_degree
from nesyformal.claims.stochastic.verdict import compared, required_fidelity
from nesyformal.context import Context
from nesyformal.errors import confirm
from nesyformal.results import Result
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    Grid(theory)
    required_fidelity(claim)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    """`probes` are each a bound with its argument. An empty M_N, whose infimum would be 1, is refuted."""
    knowledge = fuzzy_of(context.theory)
    low, high, worst = Fraction(0), Fraction(1), None
    confirm(argument["probes"], "nothing shows that M_N is not empty")
    for stored in argument["probes"]:
        probe = Probe(context, knowledge, stored_degree(stored["bound"]), stored["strict"] is True)
        if outcome := probe.judge(stored):
            low = max(low, probe.bound)
        elif (member := member_of(outcome)) is None:
            return outcome
        elif (score := knowledge.satisfaction(member.__getitem__)) < high:
            high, worst = score, outcome
    result = replace(compared(low, high, required_fidelity(claim)), assumptions=outcome.assumptions)
    if result.verdict == "refuted" and worst is not None:
        result.counterexample = with_broken_sentences(worst, knowledge).counterexample
    return result
