"""Decide a VNN-LIB property of an ONNX model, in real arithmetic."""

import argparse
from functools import partial

from nesyformal.clock import allow, seconds_left
from nesyformal.commands._options import add_jobs, add_timeout
from nesyformal.errors import Undecided

_GRACE = 1.0  # seconds after the deadline at which the worker is killed
_UNDECIDED = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL.onnx")
    parser.add_argument("property", metavar="PROPERTY.vnnlib")
    add_timeout(parser, "in all")
    add_jobs(parser)


def run(arguments: argparse.Namespace) -> int:
    import sys

    from nesyformal.runner.workers import available_cores, run_killable

    with allow(arguments.timeout, arguments.jobs or available_cores()):
        try:
            print(run_killable(partial(_answer, arguments), arguments.timeout + _GRACE))
        except Undecided as error:
            print("timeout" if seconds_left() <= 0 else "unknown")
            print(error, file=sys.stderr)
            return _UNDECIDED
    return 0


def _answer(arguments: argparse.Namespace) -> str:
    from nesyformal.formats.files import read_source
    from nesyformal.formats.onnx_import import read_onnx
    from nesyformal.formats.vnnlib import read_vnnlib
    from nesyformal.search.feedforward.vnnlib import satisfy, witness_text

    with allow(arguments.timeout):
        graph = read_onnx(arguments.model)
        cases = read_vnnlib(read_source(arguments.property), graph.input_size, graph.output_size)
        point = satisfy(graph, cases)
    return "unsat" if point is None else f"sat\n{witness_text(graph, point)}"
