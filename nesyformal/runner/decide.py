"""One claim, in this process: search for an argument, judge it, and keep the evidence if asked."""

from dataclasses import replace
from importlib import import_module
from time import monotonic
from types import ModuleType

from nesyformal.catalogue import judge_of
from nesyformal.clock import allow
from nesyformal.context import Context
from nesyformal.engines.boolean import solver_for
from nesyformal.errors import Undecided, confirm, located
from nesyformal.evidence.certificate import Proof
from nesyformal.obligations import Obligation
from nesyformal.results import Result
from nesyformal.search.dispatch import search_of
from nesyformal.theory import Claim, Theory

DEFAULT_TIMEOUT = 300.0


def engine_of(obligation: Obligation) -> ModuleType:
    return import_module(f"nesyformal.engines.{obligation.kind}")


def decide(theory: Theory, claim: Claim, timeout: float = DEFAULT_TIMEOUT) -> Result:
    """Without a worker, so the deadline holds only as far as the engines look at the clock."""
    return decide_with_proof(theory, claim, timeout, certify=False)[0]


def decide_with_proof(
    theory: Theory, claim: Claim, timeout: float, certify: bool
) -> tuple[Result, Proof | None]:
    started = monotonic()
    required: list[Obligation] = []

    def require(obligation: Obligation) -> None:
        confirm(engine_of(obligation).holds(obligation), "the search's argument leaves an obligation unmet")
        required.append(obligation)

    proof = None
    try:
        with allow(timeout), located(theory.path, claim.line):
            context = Context(theory, require)
            solver_for(context.circuit).certifying = certify
            argument = search_of(theory, claim).search(context, claim)
            required.clear()
            result = judge_of(theory, claim).judge(context, claim, argument)
            if certify and result.verdict != "unknown":
                proof = Proof(argument, [(each.kind, engine_of(each).certify(each)) for each in required])
    except Undecided as error:
        result = Result("unknown", str(error))
    return labelled(result, theory, claim, monotonic() - started), proof


def labelled(result: Result, theory: Theory, claim: Claim, seconds: float) -> Result:
    notes = [*result.notes, *(theory.network.notes if theory.network else ())]
    notes += theory.reading.notes if claim.kind != "converges" else ()
    return replace(
        result, claim=claim.name, theory=theory.path, expect=claim.expect, seconds=seconds, notes=notes
    )
