"""Truth tables: every assignment of a few inputs, many to a machine word."""

from collections.abc import Iterator, Sequence
from functools import cache

from nesyformal.circuit.gates import FALSE, TRUE, Circuit
from nesyformal.clock import check_time

LANE_INPUTS = 14  # 2 KiB a gate, which stays in cache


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
    for block in range(1 << len(outer)):
        if block:
            check_time("enumerating assignments")
        lanes = dict(zip(inner, truth_columns(len(inner))))
        lanes.update((node, mask * (block >> position & 1)) for position, node in enumerate(outer))
        yield lanes, circuit.evaluate(roots, lanes, mask, cone)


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
