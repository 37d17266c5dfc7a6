"""Draw a network or its state-transition diagram, as SVG or DOT."""

import argparse
from typing import Any

from nesyformal.commands._options import add_timeout
from nesyformal.errors import InputError, located, suggest
from nesyformal.formats.network_file import load_network
from nesyformal.formats.theory_file import load_theory


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a theory file, or a .json or .bnet network")
    parser.add_argument("--states", action="store_true", help="draw the states instead of the neurons")
    parser.add_argument("--claim", metavar="NAME", help="check this claim, and mark its counterexample")
    parser.add_argument("-o", "--output", metavar="FILE", help="an .svg or .dot file (default: print DOT)")
    add_timeout(parser, "for the claim")


def run(arguments: argparse.Namespace) -> int:
    from nesyformal.report.drawing import draw
    from nesyformal.runner.checking import check

    is_theory = arguments.file.lower().endswith(".toml")
    subject: Any = load_theory(arguments.file) if is_theory else load_network(arguments.file)
    with located(arguments.file):
        if arguments.claim is not None:
            claims = {claim.name: claim for claim in reversed(subject.claims)} if is_theory else {}
            if arguments.claim not in claims:
                remedy = suggest(arguments.claim, claims) if claims else "only a theory file has claims"
                raise InputError(f"there is no claim {arguments.claim!r}", remedy)
            subject.claims = [claims[arguments.claim]]
            (subject,) = check(subject, timeout=arguments.timeout)
        diagram = draw(subject, states=arguments.states)
    if arguments.claim is not None:
        diagram.caption.insert(0, f"{subject.claim}: {subject.verdict}")
    if arguments.output:
        diagram.save(arguments.output)
    else:
        print(diagram.dot(), end="")
    return 3 if arguments.claim is not None and subject.verdict == "unknown" else 0
