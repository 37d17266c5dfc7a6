"""A picture as nodes and edges, and its DOT form."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from nesyformal.errors import InputError
from nesyformal.formats.files import FilePath, write_atomically
from nesyformal.report.wording import printable

INK, FAINT, ALERT, NEGATIVE = "#1f2933", "#7b8794", "#c2261f", "#2563a8"
WHITE, ACTIVE, GOOD, BAD, NEUTRAL = "#ffffff", "#ffe9a8", "#d5f0dc", "#fbdcd9", "#dde7f5"


@dataclass
class Node:
    lines: list[str]
    fill: str = WHITE
    marked: bool = False  # part of the counterexample
    dashed: bool = False
    double: bool = False
    square: bool = False
    tooltip: str = ""
    column: int | None = None  # given for all nodes or for none

    @property
    def colour(self) -> str:
        return ALERT if self.marked else INK


class Edge(NamedTuple):
    source: int
    target: int
    label: str = ""
    colour: str = INK
    dashed: bool = False
    directed: bool = True


@dataclass
class Diagram:
    """`svg` and `dot` give its text, and Jupyter shows it."""

    title: str
    caption: list[str]
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)

    def svg(self) -> str:
        from nesyformal.report.svg import render

        return render(self)

    def _repr_svg_(self) -> str:
        return self.svg()

    def dot(self) -> str:
        lines = [
            f"digraph {_quoted([self.title])} {{",
            f"  graph [rankdir=LR, fontname=sans, fontsize=10, label={_quoted(self.caption)}];",
            "  node [shape=box, fontname=monospace, fontsize=11];",
            "  edge [fontname=sans, fontsize=9];",
        ]
        for number, node in enumerate(self.nodes):
            style = "filled" + ",rounded" * (not node.square) + ",dashed" * node.dashed
            looks = f'style="{style}", fillcolor="{node.fill}", color="{node.colour}", peripheries={1 + node.double}'
            lines.append(f"  n{number} [label={_quoted(node.lines)}, {looks}, penwidth={1 + node.marked}];")
        for edge in self.edges:
            looks = f'color="{edge.colour}", style={"dashed" if edge.dashed else "solid"}' + ", dir=none" * (
                not edge.directed
            )
            lines.append(f"  n{edge.source} -> n{edge.target} [label={_quoted([edge.label])}, {looks}];")
        return "\n".join([*lines, "}\n"])

    def save(self, path: FilePath) -> None:
        """As SVG or DOT, by the file's ending."""
        suffix = os.path.splitext(path)[1].lower()
        if suffix not in (".svg", ".dot", ".gv"):
            raise InputError(
                "a diagram is written as SVG or DOT", "end the name in .svg or .dot", os.fspath(path)
            )
        write_atomically(path, self.svg() if suffix == ".svg" else self.dot())


def _quoted(lines: list[str]) -> str:
    """Graphviz expands backslash escapes and HTML entities in any label."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(printable(line).translate(escapes) for line in lines) + '"'
