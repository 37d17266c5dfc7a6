"""Grows a probe's safe cubes until the network stays in them, or reaches a member that fails."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from nesyformal.claims.fuzzy.probe import Probe, member_of
from nesyformal.claims.fuzzy.reals import Reals
from nesyformal.errors import Undecided
from nesyformal.logic.fuzzy import Degrees, Fuzzy
from nesyformal.search.dispatch import search_derived


def solved(script: str) -> Mapping[str, Fraction | bool] | None:
    from nesyformal.engines.smt import solve  # most claims on finite networks need no z3

    return solve(script)


def degrees_in(
    reals: Reals, model: Mapping[str, Fraction | bool], replays: Callable[[Degrees], bool]
) -> Degrees:
    """z3's model, with the shortest fractions that still do."""
    degrees = {atom: Fraction(model.get(term.name, 0)) for atom, term in reals.terms.items()}
    if max([degree.denominator for degree in degrees.values()], default=1) > 10**12:
        for digits in (1, 3, 6, 12):
            if replays(short := {atom: d.limit_denominator(10**digits) for atom, d in degrees.items()}):
                return short
    if not replays(degrees):
        raise Undecided("z3 found only irrational degrees, which cannot be replayed; try wider intervals")
    return degrees


def stored(degrees: Degrees) -> dict[str, str]:
    return {atom: str(degree) for atom, degree in degrees.items()}


def argue(probe: Probe) -> dict[str, Any]:
    cubes: list[list[Degrees]] = [[] if _failure(probe, group, {}) else [{}] for group in probe.open_groups]
    while True:
        argument = {
            "cubes": [list(map(stored, own)) for own in cubes],
            "claim": search_derived(*probe.passed_on("neural-model", cubes)),
        }
        member = member_of(probe.on_grid(argument)) if cubes else None
        if member is None or not probe.holds(probe.knowledge, member):
            return argument
        for group, own in zip(probe.open_groups, cubes):
            cube = {atom: member[atom] for atom in group.atoms if atom in probe.grid.degrees}
            if any(known.items() <= cube.items() for known in own):
                continue
            if failure := _failure(probe, group, cube):
                degrees = degrees_in(*failure, lambda found: not probe.holds(group, {**found, **cube}))  # noqa: B023
                return {
                    **argument,
                    "free": stored({atom: degrees[atom] for atom in degrees if atom not in cube}),
                }
            for atom in list(cube):
                if not _failure(
                    probe, group, wider := {other: cube[other] for other in cube if other != atom}
                ):
                    cube = wider
            own.append(cube)


def _failure(probe: Probe, group: Fuzzy, cube: Degrees) -> tuple[Reals, Mapping[str, Fraction | bool]] | None:
    reals = Reals(group.atoms)
    model = solved(reals.script.text(reals.within(probe.grid.degrees), probe.unsafe(reals, group, [cube])))
    return None if model is None else (reals, model)
