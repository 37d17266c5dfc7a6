"""Options that several commands take."""

import argparse
from collections.abc import Callable
from typing import TypeVar

N = TypeVar("N", int, float)


def positive(kind: Callable[[str], N]) -> Callable[[str], N]:
    def number(text: str) -> N:
        if not (value := kind(text)) > 0:
            raise argparse.ArgumentTypeError(f"{text} is not positive")
        return value

    return number


def add_timeout(parser: argparse.ArgumentParser, what: str, default: float = 300) -> None:
    help_text = f"the time allowed {what} (default {default})"
    parser.add_argument("--timeout", type=positive(float), default=default, metavar="SECONDS", help=help_text)


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=positive(int), metavar="N", help="processes to use (default: one a core)"
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
