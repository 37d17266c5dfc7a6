"""Verify the certificates in a folder again, without any search."""

import argparse
from collections import Counter

from nesyformal.commands._options import add_jobs, add_timeout
from nesyformal.report.terminal import Progress
from nesyformal.report.wording import printable
from nesyformal.runner.rechecking import recheck


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a folder that `check --proofs` wrote")
    parser.add_argument("--trust-solver", action="store_true", help="accept steps that only z3 can repeat")
    add_timeout(parser, "for each certificate", 3600)
    add_jobs(parser)


def run(arguments: argparse.Namespace) -> int:
    trusting = arguments.trust_solver
    with Progress("checking certificates"):
        outcomes = recheck(
            arguments.folder, trust_solver=trusting, timeout=arguments.timeout, jobs=arguments.jobs
        )
    unexpected = 0
    for outcome in outcomes:
        result, detail = outcome.result, outcome.reason
        if result is not None:
            limits = [*result.assumptions, *filter(None, [result.bound])]
            detail = "; ".join([result.verdict, *limits, *([] if outcome.status == "checked" else [detail])])
            if not result.as_expected:
                unexpected += 1
                detail += f"; expected {result.expect}"
        print(printable(f"{outcome.status:<14} {outcome.theory}: {outcome.claim}: {detail}"))
    counts = Counter(outcome.status for outcome in outcomes)
    print(", ".join(f"{count} {status}" for status, count in counts.items()))
    if unexpected or counts["invalid"] or counts["stale"] or counts["missing"]:
        return 1
    return 3 if counts["undecided"] or (counts["solver-trusted"] and not trusting) else 0
