"""The explicit successor table of a few bits. A state is a number, whose k-th binary digit is the k-th bit."""

from collections.abc import Sequence
from typing import Any

import numpy

from nesyformal.circuit import Circuit
from nesyformal.circuit.tables import LANE_INPUTS, table_blocks
from nesyformal.clock import check_time


def successor_table(circuit: Circuit, bits: Sequence[int], nexts: Sequence[int]) -> Any:
    """`nexts` read only `bits`."""
    inner, outer = bits[:LANE_INPUTS], bits[LANE_INPUTS:]
    table = numpy.zeros((2 ** len(outer), 2 ** len(inner)), numpy.int32)
    summed, gated = [], {}
    for position, literal in enumerate(nexts):
        terms, bound = circuit.sums.get(abs(literal), ([], 0))
        if terms and all(abs(term) in bits for _, term in terms) and sum(w for w, _ in terms) < 2**62:
            summed.append((position, literal < 0, _sums(terms, inner), bound - _sums(terms, outer)))
        else:
            gated[position] = literal
    roots = list(gated.values())
    for row, (_, columns) in enumerate(table_blocks(circuit, roots, bits, circuit.cone(roots))):
        block = table[row]
        for position, lanes in zip(gated, columns):
            packed = numpy.frombuffer(lanes.to_bytes((len(block) + 7) // 8, "little"), numpy.uint8)
            block |= numpy.unpackbits(packed, count=len(block), bitorder="little").astype("i4") << position
        for position, negated, sums, needs in summed:
            block |= (sums < needs[row] if negated else sums >= needs[row]).astype("i4") << position
    return table.ravel()


def _sums(terms: Sequence[tuple[int, int]], bits: Sequence[int]) -> Any:
    """What these bits add to the sum, for each of their assignments."""
    sums = numpy.zeros(1, numpy.int64)
    for bit in bits:
        sums = numpy.concatenate([sums + sum(w for w, term in terms if term == own) for own in (-bit, bit)])
    return sums


def periodic_states(table: Any) -> Any:
    """A mask. The image of ever higher powers of the map shrinks until the map permutes it."""
    power, states = table.copy(), numpy.arange(len(table))
    while True:
        check_time("finding the cycles of a successor table")
        mask = numpy.zeros(len(table), bool)
        mask[power[states]] = True
        image = numpy.flatnonzero(mask)
        if len(image) == len(states):
            return mask
        states = image
        power[states] = power[power[states]]
