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
    parser.add_argument("--junit", metavar="FILE", help="write a JUnit XML report")
    parser.add_argument("--html", metavar="FILE", help="write a self-contained page")


def run(arguments: argparse.Namespace) -> int:
    errors: list[InputError] = []

    def complain(error: InputError) -> None:
        errors.append(error)
        print(printable(f"error: {error}"), file=sys.stderr)

    theories: list[Theory] = []
    for given in arguments.paths:
        try:
            paths = find_theories([given])
        except InputError as error:
            complain(error)
            continue
        for path in paths:
            try:
                with Progress(f"reading {printable(path)}"):
                    theories.append(load_theory(path))
            except InputError as error:
                complain(error)
    claims = [claim for theory in theories for claim in theory.claims]
    for claim in claims if arguments.counterexamples else ():
        claim.counterexamples = min(arguments.counterexamples, MAX_COUNTEREXAMPLES)

    results: list[Result] = []
    outcomes = check_claims(
        theories, arguments.timeout, arguments.jobs, arguments.proofs, arguments.scheduler
    )
    with closing(outcomes), Report(len(claims), silent=arguments.json) as report:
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
