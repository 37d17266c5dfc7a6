"""Checks many claims at once, each under its own deadline."""

import math
import mmap
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from time import monotonic

from nesyformal.catalogue import validate
from nesyformal.clock import allow
from nesyformal.errors import InputError, Undecided
from nesyformal.evidence.certificate import Certificate, Proof, write_certificate
from nesyformal.formats.files import FilePath
from nesyformal.formats.theory_file import find_theories, load_theory
from nesyformal.results import Result, Results
from nesyformal.runner import proof_folder
from nesyformal.runner.decide import DEFAULT_TIMEOUT, decide, decide_with_proof, labelled
from nesyformal.runner.sweep import sweep
from nesyformal.runner.workers import FORKS, GRACE, available_cores, run_tasks
from nesyformal.search.dispatch import search_of
from nesyformal.theory import Theory

Outcomes = Generator[tuple[int, Result | InputError | Undecided], None, None]


def check(
    theories: Theory | FilePath | Iterable[Theory | FilePath],
    *,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: int | None = None,
    proofs: FilePath | None = None,
    scheduler: str | None = None,
) -> list[Result]:
    """Decide every claim of a `Theory`, a theory file, a folder of them, or several of these.

    `timeout` is in seconds for each claim. Bad input raises `InputError`.
    """
    if not timeout > 0 or (jobs is not None and jobs < 1):
        raise InputError(
            "the timeout and the number of jobs must be positive", "leave them out for the defaults"
        )
    sources: list[Theory | str] = []
    for source in [theories] if isinstance(theories, Theory | str | os.PathLike) else theories:
        if isinstance(source, Theory):
            validate(source)
            sources.append(source)
        else:
            sources += find_theories([source])
    paths = [source for source in sources if isinstance(source, str)]
    settled = sweep(paths, timeout, jobs) if proofs is None and scheduler is None else {}
    loaded = [(settled.get(each) or load_theory(each)) if isinstance(each, str) else each for each in sources]
    results = Results()
    with closing(check_claims(loaded, timeout, jobs, proofs, scheduler)) as outcomes:
        for outcome in outcomes:
            if isinstance(outcome, InputError):
                raise outcome
            results.append(outcome)
    return results


def check_claims(
    theories: Sequence[Theory | list[Result]],
    timeout: float,
    jobs: int | None,
    proofs: FilePath | None,
    scheduler: str | None,
) -> Generator[Result | InputError, None, None]:
    """An outcome for each claim, in order, as soon as it and those before it are known.

    A theory that `sweep` has settled is given as its results.
    """
    unsettled = [theory for theory in theories if isinstance(theory, Theory)]
    with closing(_in_order(unsettled, timeout, jobs, proofs, scheduler)) as outcomes:
        for theory in theories:
            yield from islice(outcomes, len(theory.claims)) if isinstance(theory, Theory) else theory


def _in_order(
    theories: Sequence[Theory],
    timeout: float,
    jobs: int | None,
    proofs: FilePath | None,
    scheduler: str | None,
) -> Generator[Result | InputError, None, None]:
    claims = [(theory, position) for theory in theories for position in range(len(theory.claims))]
    paths = [] if proofs is None else proof_folder.prepare(os.fspath(proofs), theories)
    if scheduler is None:
        outcomes = _locally(claims, paths, timeout, jobs or available_cores())
    else:
        outcomes = _remotely(claims, paths, timeout, scheduler)
    ended: dict[int, Result | InputError] = {}
    shown = 0
    with closing(outcomes):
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


def _locally(claims: list[tuple[Theory, int]], paths: list[str], timeout: float, jobs: int) -> Outcomes:
    for theory, position in claims:
        search_of(theory, theory.claims[position])  # imported once, before the workers fork
    if paths:
        tasks = [partial(_certified, *claim, timeout, path) for claim, path in zip(claims, paths)]
    else:
        tasks = [partial(decide, theory, theory.claims[position], timeout) for theory, position in claims]
    # Workers see how many claims are left, and share out the cores that have fallen idle.
    left = memoryview(mmap.mmap(-1, 8)).cast("q")
    left[0] = len(tasks)
    # A claim that is split gives no single proof, and no argument that is the same in every run.
    share = (lambda: max(jobs // left[0], 1)) if FORKS and not paths else None
    tasks = [partial(_sharing, share, task) for task in tasks]
    with closing(run_tasks(tasks, jobs, timeout + GRACE)) as outcomes:
        for outcome in outcomes:
            left[0] -= 1
            yield outcome


def _sharing(cores: Callable[[], int] | None, task: Callable[[], Result]) -> Result:
    with allow(math.inf, cores):
        return task()


def _remotely(claims: list[tuple[Theory, int]], paths: list[str], timeout: float, scheduler: str) -> Outcomes:
    from nesyformal.runner.cluster import run_on_cluster

    with closing(run_on_cluster(scheduler, claims, timeout, certify=bool(paths))) as outcomes:
        for number, outcome in outcomes:
            if isinstance(outcome, tuple):
                yield number, _keep(*claims[number], paths[number], *outcome) if paths else outcome[0]
            else:
                yield number, outcome


def _certified(theory: Theory, position: int, timeout: float, path: str) -> Result:
    with allow(timeout):
        if (result := _still_certified(theory, position, path)) is not None:
            return result
        return _keep(
            theory, position, path, *decide_with_proof(theory, theory.claims[position], timeout, True)
        )


def _keep(theory: Theory, position: int, path: str, result: Result, proof: Proof | None) -> Result:
    if proof is not None:
        proof_folder.remove_certificate(path)
        write_certificate(path, theory, position, result.verdict, proof)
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
