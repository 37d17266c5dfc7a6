"""Places a small directed graph in columns, left to right, so that no Graphviz is needed.

An edge that skips columns gets a waypoint in each, which is placed like a node.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean

from nesyformal.graphs import acyclic_order
from nesyformal.report.diagram import Diagram

_COLUMN_GAP, _ROW_GAP, _WAYPOINT_GAP = 76, 24, 9
_SWEEPS = 4


@dataclass
class Box:
    width: float
    height: float
    column: int
    x: float = 0  # of its centre
    y: float = 0


def place(diagram: Diagram, sizes: list[tuple[float, float]]) -> tuple[list[Box], list[list[Box]]]:
    """A box for each node, and for each edge the boxes that it passes, from its source to its target."""
    given = [node.column for node in diagram.nodes if node.column is not None]
    boxes = [Box(*size, column) for size, column in zip(sizes, given or _columns(diagram))]
    routes = []
    for edge in diagram.edges:
        start, end = boxes[edge.source], boxes[edge.target]
        direction = 1 if start.column < end.column else -1
        between = range(start.column + direction, end.column, direction)
        routes.append([start, *(Box(0, 0, column) for column in between), end])
    everything = boxes + [waypoint for route in routes for waypoint in route[1:-1]]
    columns = [[box for box in everything if box.column == n] for n in sorted({b.column for b in everything})]
    left = 0.0
    for column in columns:
        width = max(box.width for box in column)
        for box in column:
            box.x, box.width = left + width / 2, box.width or width
        left += width + _COLUMN_GAP
    _arrange(columns, routes, keep_last=bool(given))
    return boxes, routes


def _columns(diagram: Diagram) -> list[int]:
    """Each node is right of what it reads. Cycles are cut at the earliest node, which puts inputs first."""
    reads: list[set[int]] = [set() for _ in diagram.nodes]
    for edge in diagram.edges:
        if edge.source != edge.target:
            reads[edge.target].add(edge.source)
    while len(order := acyclic_order(reads)) < len(reads):
        placed = set(order)
        for node in sorted(set(range(len(reads))) - placed):
            if closing := {source for source in reads[node] if node in _upstream(source, reads)}:
                reads[node] -= closing
                break
    columns = [0] * len(reads)
    for node in order:
        columns[node] = max((columns[source] + 1 for source in reads[node]), default=0)
    return columns


def _upstream(node: int, reads: list[set[int]]) -> set[int]:
    found: set[int] = set()
    pending = [node]
    while pending:
        fresh = reads[pending.pop()] - found
        found |= fresh
        pending += fresh
    return found


def _arrange(columns: list[list[Box]], routes: list[list[Box]], keep_last: bool) -> None:
    """Each box moves towards its neighbours in the column that was placed before."""
    neighbours: dict[tuple[int, int], list[Box]] = defaultdict(list)
    for route in routes:
        for one, other in pairwise(route):
            neighbours[id(one), other.column].append(other)
            neighbours[id(other), one.column].append(one)

    def settle(column: list[Box], beside: list[Box], reorder: bool) -> None:
        wanted = {
            id(box): fmean(b.y for b in neighbours[id(box), beside[0].column] or [box]) for box in column
        }
        if reorder:
            column.sort(key=lambda box: wanted[id(box)])
        _spread(column, [wanted[id(box)] for box in column])

    for column in columns:
        _spread(column, [0] * len(column))
    for _ in range(_SWEEPS):
        for beside, column in pairwise(columns[::-1]):
            settle(column, beside, True)
        for beside, column in pairwise(columns):
            settle(column, beside, not keep_last)


def _spread(column: list[Box], wanted: list[float]) -> None:
    """As near the wanted heights as can be without overlap: boxes that collide move as one block."""
    steps = [
        (upper.height + lower.height) / 2 + (_ROW_GAP if upper.height or lower.height else _WAYPOINT_GAP)
        for upper, lower in pairwise(column)
    ]
    offsets = list(accumulate(steps, initial=0.0))
    blocks: list[list[float]] = []
    for height, offset in zip(wanted, offsets):
        blocks.append([height - offset])
        while len(blocks) > 1 and fmean(blocks[-2]) > fmean(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    for box, offset, top in zip(column, offsets, (fmean(block) for block in blocks for _ in block)):
        box.y = top + offset
