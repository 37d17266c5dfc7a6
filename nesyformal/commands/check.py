"""Prove or refute the claims of theory files."""

import argparse
import json
import sys
from contextlib import closing

from nesyformal.commands._options import add_jobs, add_json, add_timeout, positive
from nesyformal.errors import InputError
from nesyformal.formats.files import write_atomically
from nesyformal.formats.theory_file import find_theories, load_theory
from nesyformal.report.terminal import Progress
from nesyformal.report.text import Report
from nesyformal.report.wording import printable
from nesyformal.results import Result, exit_code
from nesyformal.runner.checking import check_claims
from nesyformal.runner.sweep import sweep
from nesyformal.theory import MAX_COUNTEREXAMPLES, Theory


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="theory files, or folders to search for *.toml"
    )
    add_json(parser)
    add_timeout(parser, "for each claim")
    add_jobs(parser)
    parser.add_argument(
        "--counterexamples", type=positive(int), metavar="N", help="show up to N distinct ones"
    )
    parser.add_argument("--proofs", metavar="DIR", help="keep a certificate for each decided claim in DIR")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="send the claims to this Dask scheduler")
    parser.add_argument("--junit", type=_report_file, metavar="FILE", help="write a JUnit XML report")
    parser.add_argument("--html", type=_report_file, metavar="FILE", help="write a self-contained page")


def _report_file(path: str) -> str:
    """`check --html a.toml b.toml` must not write over a.toml."""
    if path.lower().endswith(".toml"):
        raise argparse.ArgumentTypeError(f"{path} would be a theory file; name the report to write")
    return path


def run(arguments: argparse.Namespace) -> int:
    errors: list[InputError] = []

    def complain(error: InputError) -> None:
        errors.append(error)
        print(printable(f"error: {error}"), file=sys.stderr)

    paths: list[str] = []
    for given in arguments.paths:
        try:
            paths += find_theories([given])
        except InputError as error:
            complain(error)
    needs_theories = arguments.proofs or arguments.scheduler or arguments.html or arguments.counterexamples
    with Progress(f"checking {len(paths):,} theories"):
        settled = {} if needs_theories else sweep(paths, arguments.timeout, arguments.jobs)
    theories: list[Theory | list[Result]] = []
    for path in paths:
        try:
            theories.append(settled.get(path) or _read(path, arguments.counterexamples))
        except InputError as error:
            complain(error)
    total = sum(len(theory.claims if isinstance(theory, Theory) else theory) for theory in theories)

    results: list[Result] = []
    outcomes = check_claims(
        theories, arguments.timeout, arguments.jobs, arguments.proofs, arguments.scheduler
    )
    with closing(outcomes), Report(total, silent=arguments.json) as report:
        for outcome in outcomes:
            if isinstance(outcome, InputError):
                complain(outcome)
            else:
                results.append(outcome)
                report.add(outcome)
        report.summarise(results, errors)

    if arguments.json:
        print(json.dumps({"results": [result.to_json() for result in results]}))
    if arguments.junit:
        from nesyformal.report.junit import render as render_junit

        write_atomically(arguments.junit, render_junit(results, errors))
    if arguments.html:
        from nesyformal.report.html import render as render_html

        write_atomically(arguments.html, render_html(results, errors))
    return 2 if errors else exit_code(results)


def _read(path: str, counterexamples: int | None) -> Theory:
    with Progress(f"reading {printable(path)}"):
        try:
            theory = load_theory(path)
        except MemoryError:
            raise InputError("memory ran out while reading it", "split the theory", path) from None
    for claim in theory.claims:
        claim.counterexamples = min(counterexamples or claim.counterexamples, MAX_COUNTEREXAMPLES)
    return theory
