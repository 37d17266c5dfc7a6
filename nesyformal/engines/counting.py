"""Exact model counting without listing: truth tables for small cones, Ganak for the rest.

Ganak gives no evidence, and recognises the components it has seen by their hashes. Its counts are therefore
for reports such as `limits`; a verdict rests on a compiled circuit that `compilation.checking` confirms.
"""

import ctypes
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from nesyformal.circuit import Circuit
from nesyformal.circuit.tables import truth_columns
from nesyformal.compilation.cone import Cone

_MOST_ENUMERATED = 16


def count(circuit: Circuit, root: int, inputs: Sequence[int]) -> int:
    """How many assignments to `inputs` make `root` true. It has no deadline: call it in a worker."""
    nodes = circuit.cone([root])
    support = [node for node in nodes if not circuit.operands[node]]
    if not set(support) <= set(inputs):
        raise ValueError("the root depends on an input that is not counted")
    free = len(set(inputs)) - len(support)
    if len(support) <= _MOST_ENUMERATED:
        columns = dict(zip(support, truth_columns(len(support))))
        (table,) = circuit.evaluate([root], columns, (1 << (1 << len(support))) - 1, nodes)
        return table.bit_count() << free

    from pyganak import Counter

    counter = Counter()
    cone = Cone.of(circuit, [root], support)
    counter.new_vars(cone.variables + len(cone.gates))
    counter.add_clauses(_definitions(cone))
    counter.set_sampling_set(range(1, cone.variables + 1))
    with _silenced():
        return int(counter.count()) << free


def _definitions(cone: Cone) -> list[list[int]]:
    def signed(literal: int) -> int:
        return -(literal >> 1) if literal & 1 else literal >> 1

    clauses = [[signed(cone.roots[0])]]
    for node, gate in enumerate(cone.gates, cone.variables + 1):
        clauses += [[-node, signed(child)] for child in gate]
        clauses.append([node, *(-signed(child) for child in gate)])
    return clauses


@contextmanager
def _silenced() -> Iterator[None]:
    """Ganak prints to standard output even when told to be quiet, which would spoil `--json`."""
    saved = os.dup(1)
    try:
        with open(os.devnull, "wb") as sink:
            os.dup2(sink.fileno(), 1)
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)
