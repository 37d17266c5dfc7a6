"""Orders on dependency graphs whose nodes are 0..n-1."""

from collections.abc import Collection, Iterable, Sequence


def reversed_edges(reads: Sequence[Collection[int]]) -> list[list[int]]:
    readers: list[list[int]] = [[] for _ in reads]
    for node, sources in enumerate(reads):
        for source in sources:
            readers[source].append(node)
    return readers


def acyclic_order(reads: Sequence[Collection[int]], given: Iterable[int] = ()) -> list[int]:
    """The nodes that no cycle feeds, each after all that it reads. `given` nodes count as reading nothing."""
    waiting = [len(sources) for sources in reads]
    for node in given:
        waiting[node] = 0
    readers = reversed_edges(reads)
    order = [node for node, count in enumerate(waiting) if count == 0]
    for node in order:
        for reader in readers[node]:
            waiting[reader] -= 1
            if waiting[reader] == 0:
                order.append(reader)
    return order
