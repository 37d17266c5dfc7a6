"""Checks many claims at once, each under its own deadline."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from time import monotonic

from nesyformal.catalogue import validate
from nesyformal.clock import allow
from nesyformal.errors import InputError, Undecided
from nesyformal.evidence.certificate import Certificate, write_certificate
from nesyformal.formats.files import FilePath
from nesyformal.formats.theory_file import find_theories, load_theory
from nesyformal.results import Result
from nesyformal.runner import proof_folder
from nesyformal.runner.decide import DEFAULT_TIMEOUT, decide, decide_with_proof, labelled, search_of
from nesyformal.runner.workers import GRACE, available_cores, run_tasks
from nesyformal.theory import Theory


def check(
    theories: Theory | FilePath | Iterable[Theory | FilePath],
    *,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: int | None = None,
    proofs: FilePath | None = None,
) -> list[Result]:
    """Decide every claim of a `Theory`, a theory file, a folder of them, or several of these.

    `timeout` is in seconds for each claim. Bad input raises `InputError`.
    """
    loaded: list[Theory] = []
    for source in [theories] if isinstance(theories, Theory | str | os.PathLike) else theories:
        if isinstance(source, Theory):
            validate(source)
            loaded.append(source)
        else:
            loaded += map(load_theory, find_theories([source]))
    results = []
    with closing(check_claims(loaded, timeout, jobs, proofs)) as outcomes:  # type: ignore[type-var]
        for outcome in outcomes:
            if isinstance(outcome, InputError):
                raise outcome
            results.append(outcome)
    return results


def check_claims(
    theories: Sequence[Theory], timeout: float, jobs: int | None, proofs: FilePath | None
) -> Iterator[Result | InputError]:
    """An outcome for each claim, in order, as soon as it and those before it are known."""
    if not timeout > 0 or (jobs is not None and jobs < 1):
        raise InputError(
            "the timeout and the number of jobs must be positive", "leave them out for the defaults"
        )
    jobs = jobs or available_cores()
    claims = [(theory, position) for theory in theories for position in range(len(theory.claims))]
    tasks: list[Callable[[], Result]] = []
    folders = [] if proofs is None else proof_folder.allot_folders(os.fspath(proofs), theories)
    for number, theory in enumerate(theories):
        if folders:
            proof_folder.remove_leftovers(folders[number], theory)
        for position, claim in enumerate(theory.claims):
            search_of(theory, claim)  # imported once, before the workers fork
            path = proof_folder.certificate_path(folders[number], theory, position) if folders else None
            tasks.append(partial(_check_claim, theory, position, timeout, jobs, path))

    ended: dict[int, Result | InputError] = {}
    shown = 0
    with closing(run_tasks(tasks, jobs, timeout + GRACE)) as outcomes:  # type: ignore[type-var]
        for number, outcome in outcomes:
            theory, position = claims[number]
            if isinstance(outcome, Undecided):
                spent = timeout if "time ran out" in str(outcome) else 0
                outcome = labelled(Result("unknown", str(outcome)), theory, theory.claims[position], spent)
            if isinstance(outcome, Result):
                outcome.subject = theory
            ended[number] = outcome
            while shown in ended:
                yield ended.pop(shown)
                shown += 1


def _check_claim(
    theory: Theory, position: int, timeout: float, cores: int, certificate: str | None
) -> Result:
    claim = theory.claims[position]
    with allow(timeout, cores):
        if certificate is None:
            return decide(theory, claim, timeout)
        if (result := _still_certified(theory, position, certificate)) is not None:
            return result
        result, proof = decide_with_proof(theory, claim, timeout, certify=True)
    if proof is not None:
        proof_folder.remove_certificate(certificate)
        write_certificate(certificate, theory, position, result.verdict, proof)
    return result


def _still_certified(theory: Theory, position: int, path: str) -> Result | None:
    """Checking stored evidence is cheaper than searching for it and then logging it."""
    started, claim = monotonic(), theory.claims[position]
    if not os.path.exists(path) or claim.counterexamples > 1:
        return None
    from nesyformal.evidence.recheck import recheck_certificate

    with suppress(Exception):  # a damaged certificate is simply written again
        certificate = Certificate(path)
        if certificate.position == position and certificate.matches(theory):
            outcome = recheck_certificate(certificate, theory)
            if (
                outcome.status == "checked"
                and outcome.result is not None
                and not outcome.result.more_counterexamples
            ):
                return labelled(outcome.result, theory, claim, monotonic() - started)
    return None
