"""The command line. Each module of `commands` has `configure(parser)` and `run(arguments) -> exit code`."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence

from nesyformal import __version__, plugins
from nesyformal.errors import InputError, Undecided, suggest
from nesyformal.report.wording import printable

BAD_INPUT, UNDECIDED, INTERRUPTED, BROKEN_PIPE = 2, 3, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="nesyformal", description="A model checker for neuro-symbolic AI.")
    parser.add_argument("--version", action="version", version=f"nesyformal {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    names = plugins.names("commands")
    if words and words[0] not in names and not words[0].startswith("-"):
        parser.error(f"unknown command {words[0]!r}; {suggest(words[0], names)}")
    for name in [name for name in names if [name] == words[:1]] or names:
        command = plugins.load("commands", name, "command")
        summary = (command.__doc__ or "").partition("\n")[0]
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        command.configure(subparser)
        subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(words)
    try:
        return int(arguments.run(arguments))
    except InputError as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        return BAD_INPUT
    except Undecided as error:
        print(f"unknown: {error}", file=sys.stderr)
        return UNDECIDED
    except MemoryError:
        print("unknown: memory ran out; try a smaller input", file=sys.stderr)
        return UNDECIDED
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return INTERRUPTED


def run() -> None:
    """The installed script. Large theories are millions of objects: neither scan nor free them one by one."""
    gc.set_threshold(1_000_000)
    sys.set_int_max_str_digits(100_000)  # exact counts of states get long
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        code = main()
        sys.stdout.flush()
    except BrokenPipeError:
        code = BROKEN_PIPE
    sys.stderr.flush()
    os._exit(code)
