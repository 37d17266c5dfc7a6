"""The explicit Markov chain of some neurons that read no others. Bit k of a state is the k-th of them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy
from numpy.typing import NDArray

from nesyformal.claims.stochastic.moves import MAX_LISTED_NEURONS
from nesyformal.clock import check_time
from nesyformal.errors import Undecided
from nesyformal.kernels import compiled
from nesyformal.networks.stochastic import StochasticNetwork

Array = NDArray[Any]

# Twenty chances that are each 2^−44 out, and sums of 2^11 rounded terms, leave a factor of 3 to spare.
ERROR = 2.0**-37
_MAX_NODES = 20_000_000
_INTERPRETED_EDGES = 400_000
_MAX_FACTOR_ENTRIES = 2**24


class Chain:
    def __init__(self, network: StochasticNetwork, members: Iterable[int]):
        self.network = network
        self.members = list(members)
        if len(self.members) > MAX_LISTED_NEURONS:
            raise Undecided(
                f"{len(self.members)} stochastic neurons have too many states to list; "
                f"try at most {MAX_LISTED_NEURONS}, or symmetric weights and asynchronous updates"
            )
        self.states = states = numpy.arange(1 << len(self.members), dtype=numpy.int32)
        units = [network.units[position] for position in self.members]
        small = all(
            sum(abs(w) for w, _ in unit.terms) + abs(unit.bias) + unit.scale < 2**53 for unit in units
        )
        bits = {
            at: (states >> k & 1).astype(numpy.int64 if small else object)
            for k, at in enumerate(self.members)
        }
        self.certain = numpy.zeros_like(states)  # the neurons that an update makes fire
        self.free = numpy.zeros_like(states)  # those that it may leave either way
        self.totals: list[Array] = []  # for each neuron, a sum for each of its chances of firing
        self.levels: list[Array] = []  # and which of them a state has
        for k, position in enumerate(self.members):
            check_time("listing the states")
            total = network.total(position, bits)
            may_rest, may_fire = (outcome.astype(bool) for outcome in network.outcomes(position, total))
            self.certain |= (~may_rest).astype(numpy.int32) << k
            self.free |= (may_rest & may_fire).astype(numpy.int32) << k
            if (unit := units[k]).activation != "logistic":
                total = numpy.clip(total, unit.fires_from - 1, unit.rests_up_to + 1)
            totals, levels = numpy.unique(total, return_inverse=True)
            self.totals.append(totals)
            self.levels.append(levels.astype(numpy.int32))

    @cached_property
    def _components(self) -> tuple[Array, Array]:
        degrees, targets = self._flips() if self.network.asynchronous else self._cubes()
        starts = numpy.concatenate([[0], numpy.cumsum(degrees)])
        if len(targets) > _INTERPRETED_EDGES:
            work = numpy.full((6, len(degrees)), -1, numpy.int64)
            compiled(_condense)(starts, targets, *work)
        else:
            lists = [[-1] * len(degrees) for _ in range(6)]
            _condense(starts.tolist(), targets.tolist(), *lists)
            work = numpy.array(lists[:2])
        component = work[0][: len(self.states)]
        return component, work[1][component]

    @property
    def component(self) -> Array:
        """Each state's strongly connected component. A transition never raises this number."""
        return self._components[0]

    @property
    def fate(self) -> Array:
        """The bottom component that a run from each state ends in, or −2 where it can end in several."""
        return self._components[1]

    @property
    def recurrent(self) -> Array:
        return self.component == self.fate  # type: ignore[no-any-return]

    def _flips(self) -> tuple[Array, Array]:
        flips = (self.certain ^ self.states) | self.free
        masks = 1 << numpy.arange(len(self.members), dtype=numpy.int32)
        possible = (flips[:, None] & masks) != 0
        return possible.sum(axis=1), (self.states[:, None] ^ masks)[possible]

    def _cubes(self) -> tuple[Array, Array]:
        """A state's successors are a cube. A cube leads to its two halves, so states share their edges."""
        width, size = len(self.members), len(self.states)
        # A cube without free bits is a state.
        pointing = self.free.astype(numpy.int64) << width | self.certain
        targets = numpy.zeros(size, numpy.int64)
        for k in range(width):
            check_time("listing the transitions")
            split = numpy.flatnonzero(pointing >> (width + k) & 1)
            cubes, numbers = numpy.unique(pointing[split], return_inverse=True)
            targets[split] = size + (len(targets) - size) // 2 + numbers
            pointing[split] = -1 << 2 * width
            halves = numpy.stack([cubes, cubes | 1 << k], axis=1).ravel() ^ (1 << (width + k))
            pointing = numpy.concatenate([pointing, halves])
            targets = numpy.concatenate([targets, numpy.zeros_like(halves)])
            if len(targets) > _MAX_NODES:
                raise Undecided("the network has too many transitions to list; try fewer neurons")
        degrees = numpy.repeat([1, 2], [size, (len(targets) - size) // 2])
        return degrees, numpy.where(pointing < 0, targets, pointing).astype(numpy.int32)

    @cached_property
    def rows(self) -> tuple[Array, Array]:
        """A state for each distinct distribution of the next state, and which of them each state has."""
        if self.network.asynchronous:
            return self.states, self.states
        numbers = numpy.zeros(len(self.states), numpy.int64)
        first = numbers[:1]
        for totals, levels in zip(self.totals, self.levels):
            _, first, numbers = numpy.unique(
                numbers * len(totals) + levels, return_index=True, return_inverse=True
            )
        return first, numbers

    @cached_property
    def _chances(self) -> list[Array]:
        """For each neuron and row, the probability of firing to within 2^−44."""
        network, chances = self.network, []
        for position, totals, levels in zip(self.members, self.totals, self.levels):
            unit = network.units[position]
            if unit.activation == "logistic":
                rate = network.log_odds(2 * unit.scale)
                if totals.dtype == object or not 1e-100 < rate < 1e100:
                    halves = numpy.array([int(total) * rate for total in totals]).clip(-99, 99).astype(float)
                else:
                    halves = totals * float(rate)
                values = (1 + numpy.tanh(halves)) / 2
            else:
                values = numpy.array([float(network.chance(position, int(total)) or 0) for total in totals])
            chances.append(values[levels[self.rows[0]]])
        return chances

    def expected(self, values: Array) -> Array:
        """The mean of `values` one update later, to within `ERROR` times their largest size."""
        check_time("averaging over transitions")
        if self.network.asynchronous:
            total = numpy.zeros(len(values))
            for k, chance in enumerate(self._chances):
                pairs = values.reshape(-1, 2, 1 << k)
                total += (pairs[:, :1] + chance.reshape(pairs.shape) * (pairs[:, 1:] - pairs[:, :1])).ravel()
            return total / max(len(self.members), 1)
        means = numpy.empty(len(self.rows[0]))
        cells, blocks = self._factors
        for corner, rows, first, second in blocks:
            means[rows] = numpy.einsum("ij,ij->i", first @ values[cells | corner], second)
        return means[self.rows[1]]

    @cached_property
    def _factors(self) -> tuple[Array, list[tuple[int, Array, Array, Array]]]:
        """Neurons fire independently, so a row is a Kronecker product, and its two halves suffice.

        Rows are grouped by the outcome of up to ten neurons that are never free.
        """
        ever_free, examples = int(numpy.bitwise_or.reduce(self.free)), self.rows[0]
        grouping = [k for k in range(len(self.members)) if not ever_free >> k & 1][:10]
        others = [k for k in range(len(self.members)) if k not in grouping]
        first, second = others[: len(others) // 2], others[len(others) // 2 :]
        if len(examples) << len(second) > _MAX_FACTOR_ENTRIES:
            raise Undecided("the network has too many transitions to average over; try at most 16 neurons")

        def outcomes(half: Sequence[int], rows: Array) -> Array:
            table = numpy.ones((len(rows), 1))
            for k in half:
                firing = table * self._chances[k][rows, None]
                table = numpy.concatenate([table - firing, firing], axis=1)
            return table

        corners = self.certain[examples] & sum(1 << k for k in grouping)
        groups = grouped(corners, numpy.arange(len(examples)))
        cells = numpy.bitwise_or.outer(_subsets(first), _subsets(second))
        return cells, [
            (corner, rows, outcomes(first, rows), outcomes(second, rows)) for corner, rows in groups
        ]


def _subsets(positions: Sequence[int]) -> Array:
    masks = numpy.zeros(1, numpy.int32)
    for position in positions:
        masks = numpy.concatenate([masks, masks | 1 << position])
    return masks


def grouped(keys: Array, items: Array) -> list[tuple[int, Array]]:
    """The items of each key, lowest key first."""
    order = numpy.argsort(keys, kind="stable")
    distinct, starts = numpy.unique(keys[order], return_index=True)
    return list(zip(distinct.tolist(), numpy.split(items[order], starts[1:])))


def _condense(
    starts: Any, targets: Any, component: Any, fate: Any, low: Any, edge: Any, path: Any, open_: Any
) -> None:
    """Tarjan's algorithm without recursion, which also finds each component's fate. All six arrays start as −1.

    A node's number is its place on the stack `open_`.
    """
    height = count = 0
    for root in range(len(component)):
        depth = 0 if low[root] < 0 else -1
        path[0] = root
        while depth >= 0:
            node = path[depth]
            if low[node] < 0:
                low[node], open_[height], edge[node] = height, node, starts[node]
                height += 1
            if edge[node] < starts[node + 1]:
                target = targets[edge[node]]
                if low[target] < 0:
                    depth += 1
                    path[depth] = target
                    continue
                if component[target] < 0 and low[target] < low[node]:
                    low[node] = low[target]
                edge[node] += 1
                continue
            depth -= 1
            if open_[low[node]] != node:
                continue
            ending = -1
            for place in range(low[node], height):
                member = open_[place]
                for out in range(starts[member], starts[member + 1]):
                    beyond = component[targets[out]]
                    if beyond >= 0 and ending != fate[beyond]:
                        ending = fate[beyond] if ending == -1 else -2
            for place in range(low[node], height):
                component[open_[place]] = count
            fate[count] = count if ending == -1 else ending
            height = low[node]
            count += 1
