"""The command line. Each module of `commands` has `configure(parser)` and `run(arguments) -> exit code`."""

import argparse
import gc
import os
import re
import sys
from collections.abc import Sequence

from nesyformal import __version__, plugins
from nesyformal.errors import InputError, Undecided, suggest
from nesyformal.report.wording import printable

BAD_INPUT, UNDECIDED, INTERRUPTED, BROKEN_PIPE = 2, 3, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="nesyformal",
        description="A model checker for neuro-symbolic AI. To start, run `nesyformal init`.",
        epilog="exit status: 0 all as expected, 1 a verdict or certificate is not, 2 bad input, 3 undecided",
    )
    parser.add_argument("--version", action="version", version=f"nesyformal {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    names = plugins.names("commands")
    if words and words[0] not in names and not words[0].startswith("-"):
        is_path = words[0].lower().endswith(".toml") or os.path.isdir(words[0])
        remedy = f"did you mean `nesyformal check {words[0]}`?" if is_path else suggest(words[0], names)
        parser.error(printable(f"unknown command {words[0]!r}; {remedy}"))
    for name in [name for name in names if [name] == words[:1]] or names:
        command = plugins.load("commands", name, "command")
        summary = (command.__doc__ or "").partition("\n")[0]
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        command.configure(subparser)
        subparser.set_defaults(run=command.run)
    if not words:
        parser.print_help(sys.stderr)
        return BAD_INPUT
    arguments, strays = parser.parse_known_args(words)
    if strays:
        options = re.findall(r"--[\w-]+", subparser.format_usage())
        remedy = (
            suggest(strays[0], options, "see --help") if strays[0][:1] == "-" else "put files before options"
        )
        subparser.error(printable(f"unexpected argument {strays[0]!r}; {remedy}"))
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
    gc.set_threshold(10_000_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores go to --jobs
    sys.set_int_max_str_digits(100_000)  # exact counts of states get long
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        code = main()
        sys.stdout.flush()
    except BrokenPipeError:
        code = BROKEN_PIPE
    except Exception as error:  # Python's own exit status, 1, would read as a verdict
        from nesyformal.runner.workers import internal_error

        print(printable(f"unknown: {internal_error(error)}"), file=sys.stderr)
        code = UNDECIDED
    sys.stderr.flush()
    os._exit(code)
