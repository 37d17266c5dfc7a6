"""Guess a member of M_N from the limit states seen so far; then confirm it, or meet a state that rejects it."""

from collections.abc import Iterator
from typing import Any

from nesyformal.circuit import TRUE
from nesyformal.claims.finite.comparison import Comparison
from nesyformal.claims.finite.intersection import agreeing, rejects_model
from nesyformal.search.finite.hunt import Found, Hunter, up_to


def search(hunter: Hunter, comparison: Comparison, wanted: int) -> dict[str, Any]:
    seen = _Seen(hunter, comparison)
    members = up_to(wanted, seen.members(-comparison.is_model)) or up_to(1, seen.members(TRUE))
    argument = {"cycles": seen.cycles, "members": members}
    if not (members and comparison.needs_every_model):
        return argument
    if not comparison.target.is_model(comparison.interpretation(members[0]["true"])):
        return argument
    goal = rejects_model(comparison)
    if not isinstance(outcome := hunter.hunt(goal), Found):
        return {**argument, "cover": outcome}
    atoms = comparison.atoms
    return {
        "missed": [
            {
                "cycle": found.stored(),
                "true": [atom for atom, node in atoms.items() if node in found.assignment],
            }
            for found in up_to(
                wanted, hunter.distinct(goal, outcome, list(atoms.values()), whole_cycles=False)
            )
        ]
    }


class _Seen:
    def __init__(self, hunter: Hunter, comparison: Comparison):
        self.hunter = hunter
        self.comparison = comparison
        self.cycles: list[dict[str, Any]] = []
        self.fixed: dict[str, bool] = {}
        self.empty = False
        first = hunter.hunt(TRUE)
        assert isinstance(first, Found)
        self._add(first)

    def _add(self, found: Found) -> None:
        system = self.hunter.system
        self.cycles.append(found.stored())
        for atom, value in self.comparison.reading.fixed(system.network.named(system.decode(found.cycle[0]))):
            self.empty |= self.fixed.setdefault(atom, value) != value

    def members(self, goal: int) -> Iterator[dict[str, Any]]:
        comparison, solver = self.comparison, self.hunter.solver
        inputs = list(comparison.atoms.values())
        while not self.empty:
            candidates = comparison.circuit.all_of((goal, agreeing(comparison, self.fixed)))
            if (guess := next(solver.distinct(candidates, inputs), None)) is None:
                return
            true = [atom for atom, node in comparison.atoms.items() if node in guess]
            outcome = self.hunter.hunt(-comparison.stands_for(comparison.interpretation(true)))
            if isinstance(outcome, Found):
                self._add(outcome)
            else:
                yield {"true": true, "cover": outcome}
                goal = comparison.circuit.all_of((goal, solver.unlike(guess, inputs)))
