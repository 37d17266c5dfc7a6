"""Rechecks a folder of certificates."""

import os
from collections import defaultdict
from functools import partial
from glob import escape, glob
from importlib import import_module

from nesyformal.clock import allow
from nesyformal.errors import InputError, InvalidArgument
from nesyformal.evidence.certificate import SUFFIX, Certificate, Stale
from nesyformal.evidence.recheck import Recheck, recheck_certificate
from nesyformal.formats.files import FilePath
from nesyformal.formats.theory_file import load_theory
from nesyformal.obligations import Obligation
from nesyformal.runner.proof_folder import read_index
from nesyformal.runner.workers import available_cores, run_tasks
from nesyformal.theory import Theory


def recheck(
    folder: FilePath, *, trust_solver: bool = False, timeout: float = 3600, jobs: int | None = None
) -> list[Recheck]:
    """An outcome for each certificate below `folder`, and for each claim that lacks one.

    With `trust_solver`, z3 repeats the steps that cannot be checked.
    """
    root = os.fspath(folder)
    paths = sorted(glob(os.path.join(escape(root), "**", "*" + SUFFIX), recursive=True))
    if not paths:
        raise InputError("there are no certificates here", "write them with `check --proofs`", root)
    outcomes = []
    indexed = [os.path.normpath(os.path.join(os.path.realpath(root), name)) for name in read_index(root)]
    by_theory: dict[str, list[Certificate]] = defaultdict(list, {name: [] for name in indexed})
    for path in paths:
        try:
            certificate = Certificate(path)
            by_theory[certificate.theory_path].append(certificate)
        except (InvalidArgument, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            outcomes.append(Recheck("invalid", path, "", f"it is no certificate: {error}"))

    pending: list[tuple[Certificate, Theory]] = []
    for path, certificates in by_theory.items():
        name = os.path.relpath(path)
        try:
            theory = load_theory(name)
        except InputError as error:
            outcomes += [_unreadable(name, certificate, error) for certificate in certificates]
            outcomes += [] if certificates else [Recheck("missing", name, "", "it has no certificate")]
            continue
        pending += [(certificate, theory) for certificate in certificates]
        certified = {certificate.position for certificate in certificates}
        outcomes += [
            Recheck("missing", name, claim.name, "it has no certificate")
            for position, claim in enumerate(theory.claims)
            if position not in certified
        ]

    tasks = [partial(_recheck, certificate, theory, trust_solver, timeout) for certificate, theory in pending]
    ended = dict(run_tasks(tasks, jobs or available_cores(), timeout + 1))
    for number, (certificate, theory) in enumerate(pending):
        outcome = ended[number]
        if not isinstance(outcome, Recheck):
            outcome = Recheck("undecided", theory.path or "", certificate.name, str(outcome))
        outcomes.append(outcome)
    return sorted(outcomes, key=lambda outcome: outcome.theory)


def _unreadable(name: str, certificate: Certificate, error: InputError) -> Recheck:
    try:
        certificate.check_inputs()
    except Stale as stale:
        return Recheck("stale", name, certificate.name, str(stale))
    return Recheck("invalid", name, certificate.name, f"its theory cannot be read: {error}")


def _recheck(certificate: Certificate, theory: Theory, trust_solver: bool, timeout: float) -> Recheck:
    def solve_again(obligation: Obligation) -> bool:
        return bool(import_module(f"nesyformal.engines.{obligation.kind}").holds(obligation))

    with allow(timeout):
        return recheck_certificate(certificate, theory, solve_again if trust_solver else None)
