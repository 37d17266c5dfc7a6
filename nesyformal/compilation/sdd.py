"""Bottom-up compilation with PySDD under one vtree, in steps that can be interrupted."""

import tempfile
from collections.abc import Callable, Generator, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from pysdd import sdd

from nesyformal.compilation import vtrees
from nesyformal.compilation.cone import Cone
from nesyformal.compilation.flat import FALSE, TRUE, FlatBuilder, FlatCircuit, leaf

Node = Any

# Reordering as it goes is slow, and pays only where every fixed vtree has long been failing.
_ADAPTIVE_HANDICAP = 500_000


class BottomUp:
    """`work` is the number of nodes made so far, and `size` the number of elements alive."""

    def __init__(self, cone: Cone, make_vtree: Callable[[], vtrees.Vtree], adaptive: bool = False):
        self._cone = cone
        self._make_vtree = make_vtree
        self._adaptive = adaptive
        self._manager: Any = None
        self._operations = self._build()
        self.work = _ADAPTIVE_HANDICAP if adaptive else 0
        self.steps = 0

    @property
    def size(self) -> int:
        return self._manager.live_size() if self._manager else 0

    def advance(self, work: int) -> bool:
        """Returns whether the attempt has finished."""
        until = self.work + work
        for node in self._operations:
            self.steps += 1
            self.work = max(self.work + 1, node.id + self._adaptive * _ADAPTIVE_HANDICAP)
            if self._manager.dead_size() > 100_000 + 2 * self._manager.live_size():
                self._manager.garbage_collect()
            if self.work >= until:
                return False
        return True

    @cached_property
    def circuit(self) -> FlatCircuit:
        return _flatten(self._roots, self._cone.variables)

    def minimised(self) -> FlatCircuit:
        """The search counts elements whose sub is false, which we drop, so the result may be larger."""
        self._manager.minimize_limited()
        return _flatten(self._roots, self._cone.variables)

    def _start(self) -> None:
        vtree = self._make_vtree()
        self._depths = dict(zip(vtrees.positions(vtree), vtrees.depths(vtree)))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "vtree")
            path.write_text(vtrees.to_text(vtree))
            self._manager = sdd.SddManager.from_vtree(sdd.Vtree.from_file(bytes(path)))
        if self._adaptive:
            self._manager.auto_gc_and_minimize_on()

    def _build(self) -> Generator[Node, None, None]:
        self._start()
        cone = self._cone
        last_use = {
            child >> 1: node for node, gate in enumerate(cone.gates, cone.variables + 1) for child in gate
        }
        last_use.update((root >> 1, 0) for root in cone.roots)
        built = {
            0: self._manager.false(),
            **{v: self._manager.literal(v) for v in range(1, cone.variables + 1)},
        }

        def value(literal: int) -> Node:
            return ~built[literal >> 1] if literal & 1 else built[literal >> 1]

        for node, gate in enumerate(cone.gates, cone.variables + 1):
            if len(gate) == 2:
                built[node] = value(gate[0]) & value(gate[1])
                yield built[node]
            else:
                built[node] = yield from self._conjoin([value(child) for child in gate])
            for child in gate:
                if last_use[child >> 1] == node:
                    built.pop(child >> 1, None)
        self._roots = [value(root) for root in cone.roots]

    def _conjoin(self, factors: list[Node]) -> Generator[Node, None, Node]:
        """From the bottom of the vtree up, so that what is already built is shared and not rebuilt."""
        places = [-1 if f.is_true() or f.is_false() else f.vtree().position() for f in factors]
        order = sorted(range(len(factors)), key=lambda i: (-self._depths.get(places[i], 0), places[i]))
        result = None
        for _, group in groupby(order, places.__getitem__):
            bucket = [factors[i] for i in group]
            while len(bucket) > 1:
                merged = []
                while len(bucket) > 1:
                    merged.append(bucket.pop() & bucket.pop())
                    yield merged[-1]
                bucket += reversed(merged)
            if result is None:
                result = bucket[0]
            else:
                result &= bucket[0]
                yield result
        return result


def _flatten(roots: Sequence[Node], variables: int) -> FlatCircuit:
    builder = FlatBuilder(variables)
    flat: dict[int, int] = {}
    pending: list[tuple[Node, list[tuple[Node, Node]] | None]] = [(root, None) for root in roots]
    while pending:
        node, elements = pending.pop()
        if elements is not None:
            flat[node.id] = builder.gate((flat[prime.id], flat[sub.id]) for prime, sub in elements)
        elif node.id in flat:
            continue
        elif node.is_decision():
            elements = [(prime, sub) for prime, sub in node.elements() if not sub.is_false()]
            pending.append((node, elements))
            pending += [(child, None) for element in elements for child in element if child.id not in flat]
        elif node.is_literal():
            flat[node.id] = leaf(abs(node.literal) - 1, node.literal > 0)
        else:
            flat[node.id] = TRUE if node.is_true() else FALSE
    return builder.finish([flat[root.id] for root in roots])
