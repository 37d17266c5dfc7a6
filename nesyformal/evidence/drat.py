"""Checks a DRAT proof forwards. Every lemma must follow by unit propagation, as all of CaDiCaL's do here.

Deletions only save time: the clauses that are kept or dropped are all consequences of the formula, so
they may be matched by hash.
"""

from array import array
from itertools import chain
from typing import Any

from nesyformal.errors import confirm
from nesyformal.kernels import compiled

_DELETE = 2**31 - 1
_INTERPRETED_WORK = 3_000_000  # lemmas times variables


def refutes(variables: int, clauses: list[list[int]], proof: bytes) -> bool:
    steps = array("i")
    for start in range(0, len(lines := proof.splitlines()), 10_000):
        block = b" ".join(lines[start : start + 10_000])
        steps.extend(map(int, block.replace(b"d", b"%d" % _DELETE).split()))
    confirm(steps[-1:].tolist() == [0], "the DRAT proof is cut short")
    confirm(
        all(abs(word) <= variables for word in set(steps) - {_DELETE}), "the DRAT proof has a new variable"
    )
    words = array("i", chain.from_iterable([*clause, 0] for clause in clauses)) + steps
    count = words.count(0)

    def zeros(length: int) -> "array[int]":
        return array("i", bytes(4 * length))

    kernel = _check if steps.count(0) * variables < _INTERPRETED_WORK else compiled(_check)
    by_literal, by_clause = 2 * variables + 1, count + 1
    sizes = (
        by_literal,
        by_literal,
        by_literal,
        by_clause,
        2 * by_clause,
        by_clause,
        by_clause,
        2 * by_clause,
    )
    return bool(kernel(words, len(clauses), *map(zeros, sizes)))


def _check(  # one function, so that it runs with and without numba
    words: Any, given: int, true: Any, trail: Any, watchers: Any, starts: Any, links: Any, hashes: Any,
    chains: Any, buckets: Any,
) -> bool:  # fmt: skip
    """`true` and `watchers` are indexed by literal, negative ones from the end. Clauses count from 1.

    A watch is 2 * clause + (0 or 1), for the clause's first two literals; `links` chains those of a literal.
    """
    position = clause = assigned = propagated = 0
    while position < len(words):
        deleting = words[position] == _DELETE
        start = end = position + deleting
        digest = 0
        while words[end] != 0:
            if words[end] == _DELETE:
                return False
            digest = (digest + (words[end] * 40503 % 65521 + 1) * (words[end] % 32749 + 7)) % _DELETE
            end += 1
        position = end + 1
        bucket = digest % len(buckets)
        if deleting:
            match = buckets[bucket]
            while match and (hashes[match] != digest or starts[match] < 0):
                match = chains[match]
            if match:
                starts[match] = -1
            continue
        clause += 1

        # Phase 0 assumes the lemma false and needs a conflict; phase 1 adds it and propagates for good.
        for phase in range(int(clause <= given), 2):
            level = assigned
            conflict = False
            if phase == 0:
                for index in range(start, end):
                    if true[words[index]]:
                        conflict = True
                    elif not true[-words[index]]:
                        true[-words[index]], trail[assigned] = 1, -words[index]
                        assigned += 1
            else:
                open_end = start
                for index in range(start, end):
                    if not true[-words[index]]:
                        words[open_end], words[index] = words[index], words[open_end]
                        open_end += 1
                conflict = open_end == start
                if open_end == start + 1 and not true[words[start]]:
                    true[words[start]], trail[assigned] = 1, words[start]
                    assigned += 1
                elif open_end > start + 1:
                    starts[clause], hashes[clause] = start, digest
                    chains[clause], buckets[bucket] = buckets[bucket], clause
                    for side in range(2):
                        links[2 * clause + side] = watchers[words[start + side]]
                        watchers[words[start + side]] = 2 * clause + side

            while propagated < assigned and not conflict:
                false = -trail[propagated]
                propagated += 1
                previous, watch = 0, watchers[false]
                while watch and not conflict:
                    following, first = links[watch], starts[watch >> 1]
                    leaves = first < 0
                    if not leaves and not true[words[first + 1 - (watch & 1)]]:
                        index = first + 2
                        while words[index] != 0 and true[-words[index]]:
                            index += 1
                        literal, other = words[index], words[first + 1 - (watch & 1)]
                        if literal != 0:
                            words[first + (watch & 1)], words[index] = literal, false
                            links[watch], watchers[literal] = watchers[literal], watch
                            leaves = True
                        elif true[-other]:
                            conflict = True
                        else:
                            true[other], trail[assigned] = 1, other
                            assigned += 1
                    if not leaves:
                        previous = watch
                    elif previous:
                        links[previous] = following
                    else:
                        watchers[false] = following
                    watch = following

            if phase == 1 and conflict:
                return True
            if phase == 0:
                if not conflict:
                    return False
                for index in range(level, assigned):
                    true[trail[index]] = 0
                assigned = propagated = level
    return False
