"""Counts the recurrent classes that hold more than one state."""

from collections import Counter
from collections.abc import Iterator

from nesyformal.claims.stochastic.moves import MAX_LISTED_NEURONS, Moves
from nesyformal.claims.stochastic.recurrent import recurrent
from nesyformal.claims.stochastic.traps import Reach
from nesyformal.context import Context
from nesyformal.engines.counting import count
from nesyformal.engines.sat import Sat
from nesyformal.errors import Undecided
from nesyformal.networks.stochastic import Bits
from nesyformal.search.stochastic.recurrent import descriptions


def moving_classes(context: Context) -> Iterator[tuple[int, int, Bits]]:
    """A size, how many more classes have it, and a state in one of them."""
    moves = Moves.of(context)
    if len(moves.bits) <= MAX_LISTED_NEURONS:
        yield from _listed(moves)
        return
    circuit, network = context.circuit, moves.network
    description = next(descriptions(context, partial=False))
    moving = circuit.all_of((recurrent(context, description), -moves.fixed))
    if description["method"] == "everywhere" and len(network.held) < len(moves.bits):
        yield 2 ** (len(moves.bits) - len(network.held)), 2 ** len(network.held), (0,) * len(moves.bits)
        return
    sat = Sat(circuit)
    sat.assert_any([moving])
    while sat.solve():
        true = sat.true_inputs()
        reach = Reach(network, tuple(true.get(bit, 0) for bit in moves.bits), range(len(moves.bits)))
        if not reach.is_whole:
            states = count(circuit, moving, moves.bits)
            raise Undecided(
                f"{states:,} limit states can move, and an attractor has too many of them to list"
            )
        yield len(reach.states), 1, reach.states[0]
        for state in reach.states:
            sat.assert_any([-bit if value else bit for bit, value in zip(moves.bits, state)])


def _listed(moves: Moves) -> Iterator[tuple[int, int, Bits]]:
    import numpy

    from nesyformal.claims.stochastic.chain import Chain

    chain = Chain(moves.network, range(len(moves.bits)))
    _, first, sizes = numpy.unique(chain.component[chain.recurrent], return_index=True, return_counts=True)
    examples = dict(zip(sizes.tolist(), chain.states[chain.recurrent][first].tolist()))
    for size, number in Counter(sizes[sizes > 1].tolist()).items():
        yield size, number, tuple(examples[size] >> position & 1 for position in range(len(moves.bits)))
