"""Print the knowledge base that a network encodes, once it is proved equivalent."""

import argparse

from nesyformal.commands._options import add_timeout


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("network", metavar="NETWORK", help="a .json or .bnet network, or a theory file")
    parser.add_argument(
        "--penalty", action="store_true", help="give penalty logic, as for an asynchronous Hopfield network"
    )
    add_timeout(parser, "in all")


def run(arguments: argparse.Namespace) -> int:
    from nesyformal.extraction.program import extract
    from nesyformal.report.terminal import Progress

    with Progress("extracting and proving"):
        found = extract(arguments.network, penalty=arguments.penalty, timeout=arguments.timeout)
    print(found, end="")
    return 0
