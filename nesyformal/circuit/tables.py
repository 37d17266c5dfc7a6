"""Truth tables: every assignment of a few inputs, many to a machine word."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from nesyformal.circuit.arrays import GateArrays
from nesyformal.circuit.gates import FALSE, TRUE, Circuit
from nesyformal.clock import check_time
from nesyformal.kernels import compiled

LANE_INPUTS = 14  # 2 KiB a gate, which stays in cache
_INTERPRETED_WORK = 300_000  # gates times blocks, in about the time that numba takes to load
_TILE_WORDS = 64


@cache
def truth_columns(count: int) -> list[int]:
    """Lanes that run through every assignment of `count` inputs: in lane j, input k has bit k of j."""
    columns: list[int] = []
    for position in range(count):
        width = 1 << position
        columns = [column | column << width for column in columns]
        columns.append(((1 << width) - 1) << width)
    return columns


def table_blocks(
    circuit: Circuit, roots: Sequence[int], inputs: Sequence[int], cone: Sequence[int]
) -> Iterator[tuple[dict[int, int], list[int]]]:
    """The lanes of `inputs` and of `roots`, block by block, in the order of counting."""
    inner, outer = inputs[:LANE_INPUTS], inputs[LANE_INPUTS:]
    mask = (1 << (1 << len(inner))) - 1
    large = outer and len(cone) << len(outer) > _INTERPRETED_WORK
    gates = GateArrays(circuit, inputs, roots) if large else None
    for block in range(1 << len(outer)):
        if block:
            check_time("enumerating assignments")
        lanes = dict(zip(inner, truth_columns(len(inner))))
        lanes.update((node, mask * (block >> position & 1)) for position, node in enumerate(outer))
        yield (
            lanes,
            _compiled_block(gates, lanes.values()) if gates else circuit.evaluate(roots, lanes, mask, cone),
        )


def _compiled_block(gates: GateArrays, inputs: Iterable[int]) -> list[int]:
    import numpy

    size = 2**LANE_INPUTS // 8
    packed = bytearray(b"".join([lanes.to_bytes(size, "little") for lanes in inputs]))
    columns = numpy.frombuffer(packed, numpy.int64).reshape(-1, size // 8)
    results = numpy.empty((len(gates.roots), size // 8), numpy.int64)
    values = numpy.empty((gates.slots, _TILE_WORDS), numpy.int64)
    compiled(_evaluate_words)(gates.ends, gates.operands, gates.roots, columns, values, results)
    return [int.from_bytes(row.tobytes(), "little") for row in results]


def _evaluate_words(ends: Any, operands: Any, roots: Any, columns: Any, values: Any, results: Any) -> None:
    true = len(columns)
    values[true] = -1
    for tile in range(0, columns.shape[1], _TILE_WORDS):
        values[:true] = columns[:, tile : tile + _TILE_WORDS]
        start = 0
        for gate in range(len(ends)):
            lanes = values[true + 1 + gate]
            lanes[:] = -1
            for position in range(start, ends[gate]):
                operand, flip = values[operands[position] >> 1], -(operands[position] & 1)
                for word in range(len(lanes)):
                    lanes[word] &= operand[word] ^ flip
            start = ends[gate]
        for root in range(len(roots)):
            results[root, tile : tile + _TILE_WORDS] = values[roots[root] >> 1] ^ -(roots[root] & 1)


def from_table(circuit: Circuit, table: bytes, inputs: Sequence[int]) -> int:
    """The decision diagram of a table with a byte, 0 or 1, for each assignment in the order of counting."""
    built = {b"\0": FALSE, b"\1": TRUE}

    def diagram(rows: bytes) -> int:
        if rows not in built:
            half = len(rows) // 2
            built[rows] = circuit.choose(
                inputs[half.bit_length() - 1], diagram(rows[half:]), diagram(rows[:half])
            )
        return built[rows]

    return diagram(table)
