"""Gathers limit states until none is left that fixes a further atom.

Most come in batches, from running the encoding's own cues and the neighbours of useful states. A hunt
finds each one that those miss, and at last the cover.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from nesyformal.circuit import TRUE
from nesyformal.claims.finite.comparison import Comparison
from nesyformal.claims.finite.intersection import BATCH, Fact, Survey, holds_non_model, misses_model
from nesyformal.claims.finite.system import bits_text
from nesyformal.clock import check_time
from nesyformal.encodings.addressed import Pattern, PatternReading
from nesyformal.search.finite.hunt import Found, Hunter, up_to

_BATCH_UPDATES = 32
_LONGEST_LISTED = 2**17


def search(hunter: Hunter, comparison: Comparison, wanted: int) -> dict[str, Any]:
    seen = _Seen(hunter, comparison)
    outcome = hunter.hunt(TRUE)
    while isinstance(outcome, Found):
        seen.add(outcome)
        if (atom := seen.clash()) is not None:
            cycles = [seen.cycle_for((atom, value)) for value in (True, False)]
            return {"clash": {"atom": atom, "cycles": cycles[: 1 + (cycles[0] != cycles[1])]}}
        outcome = hunter.hunt(seen.survey.fixes_more(dict(seen.witnesses.keys())))
    fixed = dict(seen.witnesses.keys())
    argument = {
        "rows": [format(row, "x") for row in sorted(seen.rows)],
        "cycles": seen.cycles,
        "cover": outcome,
    }

    def interpretations(goal: int, given: dict[str, bool]) -> Iterator[dict[str, bool]]:
        free = {atom: node for atom, node in comparison.atoms.items() if atom not in given}
        for found in hunter.solver.distinct(goal, list(free.values())):
            yield {atom: node in found for atom, node in free.items()} | given

    def shown(interpretation: dict[str, bool], facts: Iterable[Fact]) -> dict[str, Any]:
        cycle = next((seen.cycle_for(fact) for fact in facts if fact in seen.witnesses), seen.cycles[0])
        return {"cycle": cycle, "true": [atom for atom, value in interpretation.items() if value]}

    if members := up_to(wanted, interpretations(holds_non_model(comparison, fixed), fixed)):
        argument["non_models"] = [shown(each, _telling(comparison, each)) for each in members]
    elif comparison.needs_every_model and (
        missed := up_to(wanted, interpretations(misses_model(comparison, fixed), {}))
    ):
        argument["missed"] = [
            shown(each, [(atom, not value) for atom, value in each.items()]) for each in missed
        ]
    return argument


def _telling(comparison: Comparison, member: dict[str, bool]) -> Iterator[Fact]:
    """The facts of a broken instance, if the logic can name one: their state is the one worth showing."""
    if culprits := getattr(comparison.target, "culprits", None):
        yield from ((atom, member[atom]) for atom in culprits(member))


class _Seen:
    def __init__(self, hunter: Hunter, comparison: Comparison):
        self.system = hunter.system
        self.reading = comparison.reading
        self.survey = Survey.of(comparison)
        self.rows: dict[int, int] = {}  # whole cycles: each row with its period
        self.cycles: list[dict[str, Any]] = []
        self.witnesses: dict[Fact, int | dict[str, Any]] = {}  # a row, or a stored cycle

    def clash(self) -> str | None:
        return next(
            (atom for atom, value in self.witnesses if value and (atom, False) in self.witnesses), None
        )

    def cycle_for(self, fact: Fact) -> dict[str, Any]:
        witness = self.witnesses[fact]
        if isinstance(witness, dict):
            return witness
        return {
            "state": bits_text(self.survey.columns(self.survey.state, [witness])),
            "period": self.rows[witness],
        }

    def add(self, found: Found) -> None:
        system, first = self.system, not self.cycles
        self.cycles.append(found.stored())
        for fact in self.reading.fixed(system.network.named(system.decode(found.cycle[0]))):
            self.witnesses.setdefault(fact, self.cycles[-1])
        if len(found.cycle) > _LONGEST_LISTED or not isinstance(self.reading, PatternReading):
            return
        cycle = [sum(state[p] << k for k, p in enumerate(self.survey.positions)) for state in found.cycle]
        useful = self._keep([cycle])
        if first:
            self._run(list(self._cued(cycle[0], self.reading.cues())))
        useful = [cycle[0], *useful]
        while useful and not first and self.clash() is None:
            flips = (row ^ 1 << k for row in useful[:BATCH] for k in range(len(self.survey.bits)))
            useful = self._run([row for row in dict.fromkeys(flips) if row not in self.rows][: 8 * BATCH])

    def _cued(self, base: int, cues: Iterable[Pattern]) -> Iterator[int]:
        """`base` with each cue's neurons set, where those are not upstream."""
        network, offset = self.system.network, {p: k for k, p in enumerate(self.survey.positions)}
        settings: dict[tuple[str, Any], tuple[int, int]] = {}
        for name, values, (start, end) in zip(network.names, network.values, self.system.spans):
            bits = [1 << offset[p] if p in offset else 0 for p in range(start, end)]
            settings.update(
                {(name, value): (~sum(bits), sum(bits[:level])) for level, value in enumerate(values)}
            )
        for cue in cues:
            row = base
            for setting in cue.items():
                kept, raised = settings[setting]
                row = row & kept | raised
            yield row

    def _run(self, starts: list[int]) -> list[int]:
        """Follow these rows for a few updates, and keep the useful cycles that close."""
        successor: dict[int, int] = {}
        for _ in range(_BATCH_UPDATES):
            check_time("gathering limit states")
            starts = [row for row in dict.fromkeys(starts) if row >= 0 and row not in successor]
            following = self.survey.successors(starts)
            successor.update(zip(starts, following))
            starts = following
        cycles = []
        while successor:
            first, row = successor.popitem()
            path = {first: 0}
            while row in successor:
                path[row] = len(path)
                row = successor.pop(row)
            if row in path:
                cycles.append(list(path)[path[row] :])
        return self._keep(cycles)

    def _keep(self, cycles: Sequence[Sequence[int]]) -> list[int]:
        """List the cycles that fix something new, and give the rows that do."""
        cycle_of = {row: cycle for cycle in cycles for row in cycle}
        new = {
            fact: row for fact, row in self.survey.facts(list(cycle_of)).items() if fact not in self.witnesses
        }
        self.witnesses.update(new)
        useful = list(dict.fromkeys(new.values()))
        for row in useful:
            if row not in self.rows:
                self.rows.update(dict.fromkeys(cycle_of[row], len(cycle_of[row])))
        return useful
