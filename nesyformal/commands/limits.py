"""Count the fixed points and cycles of a network."""

import argparse
import json
from dataclasses import asdict

from nesyformal.commands._options import add_json, add_timeout
from nesyformal.report.terminal import Progress
from nesyformal.runner.limits import Limits, limits


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("network", metavar="NETWORK", help="a .json or .bnet network, or a theory file")
    parser.add_argument("--fixed-only", action="store_true", help="count only the fixed points")
    add_json(parser)
    add_timeout(parser, "in all")


def run(arguments: argparse.Namespace) -> int:
    with Progress("finding the limit states"):
        found = limits(arguments.network, fixed_only=arguments.fixed_only, timeout=arguments.timeout)
    if arguments.json:
        print(
            json.dumps(
                {"fixed_points": found.fixed_points} if arguments.fixed_only else asdict(found), default=str
            )
        )
    else:
        print("\n".join(_lines(found, arguments.fixed_only)))
    return 0 if found.complete else 3


def _lines(found: Limits, fixed_only: bool) -> list[str]:
    def shown(number: int | None) -> str:
        return "unknown" if number is None else f"{number:,}"

    lines = [f"fixed points  {shown(found.fixed_points)}"]
    if not fixed_only:
        lines += [f"attractors    {shown(found.attractors)}", f"limit states  {shown(found.limit_states)}"]
        least = "" if found.complete else "at least "
        what = "attractors of size" if found.stochastic else "cycles of length"
        lines += [f"{what} {length:,}: {least}{number:,}" for length, number in found.cycles.items()]
    return lines + ([] if found.complete else [f"incomplete: {found.reason}"])
