"""Supersets of X_inf, as circuits. To show that no limit state has a property, show that none of these has.

Every limit state is the k-th successor of a limit state, for any k. So if a constraint holds on X_inf, the
k-th successors of the states that meet it cover X_inf. A *cover* names k and the constraint:

- always, that the `upstream` bits, which no cycle feeds, have settled to their function of the held bits;
  an argument with `eventual` first cuts the cycles that constants make idle;
- with `table`, that those bits, which read no others, are on a cycle of their explicit successor table;
- with `energy`, that the state is back after one or two updates, as symmetric weights guarantee;
- with `converges`, a cover that shows convergence, that the state is a fixed point of N.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from nesyformal.circuit.gates import substitution
from nesyformal.circuit.tables import from_table
from nesyformal.claims.finite.energy import energy_period
from nesyformal.claims.finite.system import System, advanced, system_of
from nesyformal.context import Context
from nesyformal.errors import confirm

MAX_TABLE_BITS = 24

Cover = Mapping[str, Any]


class LimitSet:
    def __init__(self, system: System, eventual: bool, upstream: Sequence[int], downstream: Sequence[int]):
        self.system = system
        self.circuit = system.circuit
        self.nexts = system.eventual_nexts if eventual else system.nexts
        self.downstream = downstream
        self.held = {position for position, bit in enumerate(system.bits) if self.nexts[position] == bit}
        known = self.held.union(upstream)
        self.moving = [position for position in range(len(system.bits)) if position not in known]
        self._settled: dict[int, int] = {}
        self._rank(upstream, self._settled)
        confirm(
            not any(system.bits[position] in self._settled for position in self.moving),
            "an upstream bit reads one that may keep changing",
        )
        self._tables: dict[tuple[int, ...], int] = {}

    def _rank(self, order: Sequence[int], image: dict[int, int]) -> None:
        """Define each bit by its update. `rewrite` enters every bit it reads, which exposes a bad order."""
        bits, nexts, rewrite = self.system.bits, self.nexts, self.circuit.rewrite
        confirm(min(order, default=0) >= 0, "the ranking names an unknown bit")
        for position in order:
            value = rewrite(nexts[position], image, keep_sums=True)
            confirm(bits[position] not in image, "the ranking puts a bit after one that reads it")
            image[bits[position]], image[-bits[position]] = value, -value

    def settle(self, literals: Sequence[int]) -> list[int]:
        return advanced(self.circuit, literals, self._settled, 1)

    @cached_property
    def _shift(self) -> dict[int, int]:
        bits, nexts = self.system.bits, self.nexts
        return substitution([bits[p] for p in self.moving], self.settle([nexts[p] for p in self.moving]))

    def after(self, literals: Sequence[int], updates: int) -> list[int]:
        """What literals over the state say `updates` after a state whose upstream has settled."""
        settled = self.settle(literals)
        return advanced(self.circuit, settled, self._shift, updates) if updates and self.moving else settled

    def returns(self, period: int, positions: Sequence[int] | None = None) -> int:
        """These bits, by default all, are the same again after `period` updates."""
        bits = [self.system.bits[position] for position in (self.moving if positions is None else positions)]
        return self.circuit.equal(bits, self.after(bits, period))

    @cached_property
    def core(self) -> list[int]:
        """The bits that decide convergence. A downstream bit is a function of their past, so it shares their period."""
        below = set(self.downstream)
        core = [position for position in self.moving if position not in below]
        if below:
            image: dict[int, int] = {}
            for position in core:
                self.circuit.rewrite(self.nexts[position], image)
            self._rank(self.downstream, image)
        return core

    @cached_property
    def unstable(self) -> int:
        """True on just those limit states that N moves."""
        return -self.returns(self.system.network.steps, self.core)

    @cached_property
    def energy_period(self) -> int | None:
        """A number of updates after which every limit state is back, if the core's weights show one."""
        ends = [end for _, end in self.system.spans]
        return energy_period(self.system.network, [bisect_right(ends, position) for position in self.core])

    def on_cycle(self, positions: Sequence[int]) -> int:
        from nesyformal.claims.finite.successors import periodic_states, successor_table

        key = tuple(positions)
        if key not in self._tables:
            circuit, bits = self.circuit, [self.system.bits[position] for position in positions]
            nexts = self.after(bits, 1)
            closed = set(bits).issuperset(node for node in circuit.cone(nexts) if not circuit.operands[node])
            confirm(
                closed and len(set(bits)) == len(bits) <= MAX_TABLE_BITS,
                "the table's bits are not a closed system",
            )
            periodic = periodic_states(successor_table(circuit, bits, nexts))
            self._tables[key] = from_table(circuit, periodic.tobytes(), bits)
        return self._tables[key]

    def reaching(self, goal: int, cover: Cover) -> int:
        """Satisfiable if a limit state meets `goal`, provided that `cover["converges"]` has been shown."""
        conditions = [*self.settle([self.system.valid]), *self.after([goal], cover["depth"])]
        if "table" in cover:
            conditions.append(self.on_cycle(cover["table"]))
        if "energy" in cover:
            confirm(self.energy_period, "the core's weights are not symmetric")
            conditions.append(self.returns(self.energy_period or 0))
        if "converges" in cover:
            conditions.append(self.returns(self.system.network.steps))
        return self.circuit.all_of(conditions)

    def exclude(self, context: Context, goal: int, cover: Cover) -> None:
        """Require that no limit state meets `goal`, whatever its other inputs are."""
        if "converges" in cover:
            self.exclude(context, self.unstable, cover["converges"])
        context.impossible(self.reaching(goal, cover))


def limit_set_of(context: Context, argument: Mapping[str, Any]) -> LimitSet:
    shapes, upstream, downstream = (
        argument["shapes"],
        tuple(argument["upstream"]),
        tuple(argument["downstream"]),
    )
    eventual = "eventual" in argument
    key = ("limit set", shapes, eventual, upstream, downstream)
    return context.once(key, lambda: LimitSet(system_of(context, shapes), eventual, upstream, downstream))
