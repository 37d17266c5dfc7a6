"""Judges a stored argument again: the obligations come afresh from the theory, the evidence from disk."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from nesyformal.catalogue import judge_of
from nesyformal.context import Context
from nesyformal.errors import InputError, InvalidArgument, Undecided, confirm
from nesyformal.evidence.certificate import Certificate, Stale
from nesyformal.obligations import Obligation
from nesyformal.results import Result
from nesyformal.theory import Theory

Status = Literal["checked", "solver-trusted", "undecided", "stale", "invalid", "missing"]


@dataclass
class Recheck:
    status: Status
    theory: str
    claim: str
    reason: str = ""
    result: Result | None = None  # what the argument shows, when it holds up


def recheck_certificate(
    certificate: Certificate, theory: Theory, solve_again: Callable[[Obligation], bool] | None = None
) -> Recheck:
    """`solve_again` repeats the steps that have no checkable evidence."""
    unchecked: list[Obligation] = []

    def outcome(status: Status, reason: str, result: Result | None = None) -> Recheck:
        return Recheck(status, theory.path or "", str(certificate.name), reason, result)

    try:
        if not certificate.matches(theory):
            certificate.check_inputs()
            raise Stale("the theory now reads other files")
        claim = theory.claims[certificate.position]
        confirm(claim.name == certificate.name, "it is about another claim")
        proof = certificate.proof()
        steps = list(reversed(proof.evidence))

        def require(obligation: Obligation) -> None:
            confirm(steps and steps[-1][0] == obligation.kind, "an obligation has no evidence")
            import_module(f"nesyformal.evidence.{obligation.kind}").verify(obligation, steps.pop()[1])
            if obligation.solver_trusted:
                confirm(solve_again is None or solve_again(obligation), "z3 finds that an obligation fails")
                unchecked.append(obligation)

        result = judge_of(theory, claim).judge(Context(theory, require), claim, proof.argument)
        confirm(not steps, "it holds evidence that nothing asks for")
        confirm(
            result.verdict == certificate.content["verdict"] != "unknown",
            "its argument gives another verdict",
        )
    except Stale as error:
        return outcome("stale", str(error))
    except (InvalidArgument, InputError) as error:
        return outcome("invalid", str(error))
    except Undecided as error:
        return outcome("undecided", str(error))
    except Exception as error:  # a certificate is data from outside, and may be wrong in any way
        return outcome("invalid", f"it is malformed ({type(error).__name__}: {error})")
    result.claim, result.theory, result.expect = claim.name, theory.path, claim.expect
    if unchecked:
        return outcome("solver-trusted", f"{len(unchecked)} of its steps can only be repeated by z3", result)
    return outcome("checked", result.reason, result)
