"""Diagrams as SVG with no scripts, style sheets or ids, so that any number of them can share a page."""

import math
import textwrap
from html import escape
from itertools import pairwise

from nesyformal.report.diagram import FAINT, INK, WHITE, Diagram, Edge, Node
from nesyformal.report.layout import Box, place
from nesyformal.report.states import text_width
from nesyformal.report.wording import printable

Point = tuple[float, float]

_CHARACTER, _LINE = 7.3, 15  # of the 12-pixel fixed-width font
_MARGIN, _LEAST_WIDTH = 16, 440
_ARROW = 8
_DASHES = ' stroke-dasharray="5 3"'


def render(diagram: Diagram) -> str:
    boxes, routes = place(diagram, list(map(_size, diagram.nodes)))
    pairs = {(edge.source, edge.target) for edge in diagram.edges}
    curves = [
        _curve(route, (edge.target, edge.source) in pairs) for edge, route in zip(diagram.edges, routes)
    ]
    anchors = [_along(curve[-4:], 0.62 if len(route) > 2 else 0.45) for curve, route in zip(curves, routes)]
    corners = [
        (box.x + side * box.width / 2, box.y + side * box.height / 2) for box in boxes for side in (-1, 1)
    ]
    xs, ys = zip(*corners, *(point for curve in curves for point in curve))
    width = max(max(xs) - min(xs) + 2 * _MARGIN, _LEAST_WIDTH)
    room = int((width - 2 * _MARGIN) / 6.7)
    caption = [line for text in diagram.caption for line in textwrap.wrap(printable(text), room)]
    left, top = (min(xs) + max(xs) - width) / 2, min(ys) - 1.5 * _MARGIN - _LINE * len(caption)
    height = max(ys) + _MARGIN - top
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width:.0f}" height="{height:.0f}"'
        f' viewBox="{left:.0f} {top:.0f} {width:.0f} {height:.0f}" font-family="monospace" font-size="12"'
        f' style="min-width: {0.6 * width:.0f}px" text-anchor="middle"><title>{text(diagram.title)}</title>',
        f'<rect x="{left:.0f}" y="{top:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{WHITE}"/>',
        *map(_arrow, diagram.edges, curves),
        *(_label(edge, anchor) for edge, anchor in zip(diagram.edges, anchors) if edge.label),
        *map(_node, diagram.nodes, boxes),
        '<g text-anchor="start" font-size="11" fill="#52606d">',
        *(_text((left + _MARGIN, top + _LINE * (row + 1)), line) for row, line in enumerate(caption)),
    ]
    return "\n".join([*parts, "</g></svg>\n"])


def text(raw: object) -> str:
    return escape(printable(raw))


def _size(node: Node) -> tuple[float, float]:
    return max(text_width(printable(line)) for line in node.lines) * _CHARACTER + 24, len(
        node.lines
    ) * _LINE + 12


def _text(at: Point, line: str, attributes: str = "") -> str:
    return f'<text x="{at[0]:.1f}" y="{at[1] + 4:.1f}"{attributes}>{text(line)}</text>'


def _node(node: Node, box: Box) -> str:
    stroke = f'stroke="{node.colour}" stroke-width="{2.2 if node.marked else 1}"{_DASHES * node.dashed}'
    parts = [f"<title>{text(node.tooltip or node.lines[0])}</title>"]
    for inset in (0, 3.5) if node.double else (0,):
        parts.append(
            f'<rect x="{box.x - box.width / 2 + inset:.1f}" y="{box.y - box.height / 2 + inset:.1f}"'
            f' width="{box.width - 2 * inset:.1f}" height="{box.height - 2 * inset:.1f}"'
            f' rx="{0 if node.square else 12 - inset}" fill="{node.fill}" {stroke}/>'
        )
        stroke = f'stroke="{node.colour}"'
    for row, line in enumerate(node.lines):
        looks = f' fill="{INK}"' + ' font-weight="bold"' * (row == 0)
        parts.append(_text((box.x, box.y + _LINE * (row + 0.5 - len(node.lines) / 2)), line, looks))
    return f'<g class="node">{"".join(parts)}</g>'


def _curve(route: list[Box], mutual: bool) -> list[Point]:
    """A start, then three points for each cubic segment."""
    start, end = route[0], route[-1]
    if start is end:
        top = start.y - start.height / 2
        return [(start.x - 8, top), (start.x - 24, top - 25), (start.x + 24, top - 25), (start.x + 8, top)]
    if start.column == end.column:
        reach = start.x + max(start.width, end.width) / 2 + abs(start.y - end.y) / 8
        reach += 18 if start.y < end.y else 56
        ends = [(start.x + start.width / 2, start.y + 6), (end.x + end.width / 2, end.y - 6)]
        return [ends[0], (reach, ends[0][1]), (reach, ends[1][1]), ends[1]]
    side = 1 if start.column < end.column else -1
    shift = -7 * side * mutual
    points = [(start.x + side * start.width / 2, start.y + shift)]
    for before, box in pairwise(route):
        fan = max(-1, min(1, (before.y - box.y) / 120)) * box.height / 4  # so that arrowheads do not pile up
        (x, y), entry = points[-1], (box.x - side * box.width / 2, box.y + shift * (box is end) + fan)
        middle = (x + entry[0]) / 2
        points += [(middle, y), (middle, entry[1]), entry]
        if box is not end:
            points += [entry, *[(box.x + side * box.width / 2, box.y)] * 2]
    return points


def _along(segment: list[Point], share: float) -> Point:
    while len(segment) > 1:
        segment = [(a + (c - a) * share, b + (d - b) * share) for (a, b), (c, d) in pairwise(segment)]
    return segment[0]


def _arrow(edge: Edge, curve: list[Point]) -> str:
    (near_x, near_y), (x, y) = _along(curve[-4:], 0.94), curve[-1]
    angle = math.atan2(y - near_y, x - near_x)
    barbs = [
        (x - _ARROW * math.cos(angle + turn), y - _ARROW * math.sin(angle + turn)) for turn in (-0.4, 0.4)
    ]
    path = f"M{_points(curve[:1])} C{_points(curve[1:])}"
    head = f'<polygon points="{_points([(x, y), *barbs])}" fill="{edge.colour}"/>' * edge.directed
    return f'<path d="{path}" fill="none" stroke="{edge.colour}"{_DASHES * edge.dashed}/>{head}'


def _label(edge: Edge, at: Point) -> str:
    colour = INK if edge.colour == FAINT else edge.colour
    at = at[0], at[1] + (-6 if edge.source <= edge.target else 6)
    return _text(
        at,
        edge.label,
        f' font-size="10" fill="{colour}" stroke="{WHITE}" stroke-width="4" paint-order="stroke"',
    )


def _points(points: list[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
