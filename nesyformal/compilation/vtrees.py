"""Vtrees that follow the structure of a formula. The size of an SDD depends on little else."""

import heapq
from collections.abc import Iterable, Sequence

from nesyformal.compilation.cone import Cone

# Children first, the root last. A leaf is its variable; an inner node holds the indices of its two children.
Vtree = list[int | tuple[int, int]]

# A gate with more children ties them to itself but not to each other, which keeps the graph linear in size.
_WIDEST_CLIQUE = 12
# Past this many neighbours, elimination is slow and the order no longer promises a small SDD.
_HIGHEST_DEGREE = 150


def right_linear(order: Sequence[int]) -> Vtree:
    """The vtree of an ordered decision diagram, with the first variable on top."""
    vtree: Vtree = [order[-1]]
    for variable in reversed(order[:-1]):
        vtree += [variable, (len(vtree), len(vtree) - 1)]
    return vtree


def depth_first_order(cone: Cone) -> list[int]:
    """A gate's own variables precede those of the gates below, which suits counters and carry chains."""
    seen = dict.fromkeys([0])
    pending = [root >> 1 for root in reversed(cone.roots)]
    while pending:
        node = pending.pop()
        if node not in seen:
            seen[node] = None
            pending += sorted((child >> 1 for child in cone.children(node)), reverse=True)
    seen.update(dict.fromkeys(range(1, cone.variables + 1)))
    return [node - 1 for node in seen if 0 < node <= cone.variables]


def by_elimination(cone: Cone) -> Vtree:
    """Decide first the variables that min-degree elimination removes last, and split what they separate.

    For a CNF of elimination width w this bounds the SDD by about n 2^w, so hierarchies stay linear.
    """
    vtree: Vtree = []
    eliminated = _eliminate(_interaction_graph(cone))
    rank = {node: index for index, (node, _) in enumerate(eliminated)}
    below: dict[int | None, list[int]] = {None: []}
    for node, neighbours in eliminated:
        parts = below.pop(node, [])
        if node <= cone.variables:
            rest = [_join(vtree, parts)] if parts else []
            vtree.append(node - 1)
            parts = [_join(vtree, [len(vtree) - 1, *rest])]
        below.setdefault(min(neighbours, key=rank.__getitem__, default=None), []).extend(parts)
    _join(vtree, below[None])
    return vtree


def depths(vtree: Vtree) -> list[int]:
    result = [0] * len(vtree)
    for index in reversed(range(len(vtree))):
        if isinstance(children := vtree[index], tuple):
            result[children[0]] = result[children[1]] = result[index] + 1
    return result


def positions(vtree: Vtree) -> list[int]:
    """Each node's place from left to right, by which the SDD package names it."""
    sizes: list[int] = []
    for node in vtree:
        sizes.append(1 + sizes[node[0]] + sizes[node[1]] if isinstance(node, tuple) else 1)
    result = [0] * len(vtree)
    for index in reversed(range(len(vtree))):
        if isinstance(children := vtree[index], tuple):
            result[children[0]] = result[index]
            result[index] += sizes[children[0]]
            result[children[1]] = result[index] + 1
    return result


def to_text(vtree: Vtree) -> str:
    names = positions(vtree)
    lines = (
        f"I {name} {names[node[0]]} {names[node[1]]}" if isinstance(node, tuple) else f"L {name} {node + 1}"
        for name, node in zip(names, vtree)
    )
    return "\n".join([f"vtree {len(vtree)}", *lines, ""])


def _join(vtree: Vtree, parts: list[int]) -> int:
    if len(parts) == 1:
        return parts[0]
    vtree.append((_join(vtree, parts[: len(parts) // 2]), _join(vtree, parts[len(parts) // 2 :])))
    return len(vtree) - 1


def _interaction_graph(cone: Cone) -> dict[int, set[int]]:
    """Variables and gates, joined where they meet in a gate. A gate that is asserted is no vertex."""
    graph: dict[int, set[int]] = {node: set() for node in range(1, cone.variables + 1)}
    first_gate = cone.variables + 1
    top = cone.roots[0] >> 1 if len(cone.roots) == 1 else 0
    used = {child >> 1 for node, gate in enumerate(cone.gates, first_gate) if node != top for child in gate}
    for node, gate in enumerate(cone.gates, first_gate):
        if node == top:
            continue
        children = [child >> 1 for child in gate]
        if len(children) > _WIDEST_CLIQUE:
            graph[node] = set(children)
            for child in children:
                graph[child].add(node)
            continue
        clique = [*children, node] if node in used else children
        for member in clique:
            graph.setdefault(member, set()).update(clique)
            graph[member].discard(member)
    return graph


def _eliminate(graph: dict[int, set[int]]) -> list[tuple[int, Iterable[int]]]:
    """Each vertex in order of elimination, with its neighbours at that time. Uses up the graph."""
    eliminated: list[tuple[int, Iterable[int]]] = []
    queue = [(len(neighbours), -node) for node, neighbours in graph.items()]
    heapq.heapify(queue)
    while queue:
        degree, negated = heapq.heappop(queue)
        if -negated not in graph or degree != len(graph[-negated]):
            continue
        if degree > _HIGHEST_DEGREE:
            break
        neighbours = graph.pop(-negated)
        eliminated.append((-negated, neighbours))
        for neighbour in neighbours:
            graph[neighbour] |= neighbours
            graph[neighbour] -= {neighbour, -negated}
            heapq.heappush(queue, (len(graph[neighbour]), -neighbour))
    core = sorted(graph, reverse=True)
    return eliminated + [(node, core[index + 1 : index + 2]) for index, node in enumerate(core)]
