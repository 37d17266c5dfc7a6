"""Exact model counting without listing: truth tables for small cones, Ganak for the rest.

Ganak gives no evidence, and recognises the components it has seen by their hashes. Its counts are therefore
for reports such as `limits`; a verdict rests on a compiled circuit that `compilation.checking` confirms.
"""

import ctypes
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec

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

    if find_spec("pyganak") is None:  # it has no build for some platforms
        from nesyformal.compilation.compiler import Options, compile_circuit
        from nesyformal.compilation.exact import model_count

        unhurried = Options(timeout=math.inf, progress=False, cache=False)
        return model_count(compile_circuit(circuit, [root], support, options=unhurried)) << free

    from pyganak import Counter

    counter = Counter()
    cone = Cone.of(circuit, [root], support)
    counter.new_vars(cone.variables)
    counter.add_clauses([[-(k >> 1) if k & 1 else k >> 1 for k in clause] for clause in cone.clauses()])
    counter.set_sampling_set(range(1, cone.variables + 1))
    with _silenced():
        return int(counter.count()) << free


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
