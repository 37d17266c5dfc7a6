"""Compute the probabilities of a ProbLog program's queries."""

import argparse
import json
from functools import partial

from nesyformal.commands._options import add_json, add_timeout
from nesyformal.formats.files import read_source


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("program", metavar="PROGRAM.pl")
    add_json(parser)
    add_timeout(parser, "for grounding and compiling")


def run(arguments: argparse.Namespace) -> int:
    from nesyformal.probabilistic.inference import probabilities
    from nesyformal.runner.workers import run_killable

    source = read_source(arguments.program)
    # A Prolog program may run for ever, and only a worker can be stopped.
    results = run_killable(partial(probabilities, source.text, source.file), arguments.timeout)
    if arguments.json:
        print(json.dumps(results))
    else:
        width = min(60, max(map(len, results)))
        print("\n".join(f"{query:>{width}}: {probability:.10g}" for query, probability in results.items()))
    return 0
