"""Compares M_N with the models when no invariant band helps: traps refute, and regions prove."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nesyformal.claims.smooth.decoding import Cube, Decoder
from nesyformal.claims.smooth.encodes import Target, reading_of
from nesyformal.claims.smooth.regions import Region, cubes
from nesyformal.clock import check_time
from nesyformal.context import Context
from nesyformal.engines.boolean import solver_for
from nesyformal.errors import Undecided
from nesyformal.networks.smooth_arrays import Array
from nesyformal.search.finite.hunt import up_to
from nesyformal.search.smooth.band import not_invariant
from nesyformal.search.smooth.regions import centres, plan
from nesyformal.search.smooth.runs import Orbit, Runs
from nesyformal.theory import Claim

_ORBITS_PER_READING = 3
_MAX_FAILED_TRAPS = 32
_VAGUE_BOXES = 32  # a region with more is not split just to rule models out


class LimitPoints:
    def __init__(self, context: Context, claim: Claim):
        self.context = context
        self.claim = claim
        self.runs = Runs.of(context)
        self.decoder = Decoder.of(context)
        self.target = Target.of(context, claim)
        self.solver = solver_for(context.circuit)
        self.intersection = context.theory.encoding.aggregation == "intersection"
        self.orbits: dict[
            tuple[bool, ...], list[Orbit]
        ] = {}  # by the visible truth values that they seem to have
        self._traps: dict[tuple[bool, ...], dict[str, Any]] = {}
        self._failures = 0

    def argument(self) -> dict[str, Any]:
        if refutation := self._refutation(self.runs.starts()):
            return refutation
        if self.runs.network.band is not None:
            raise not_invariant(self.context)
        argument, regions, doubtful = plan(self.context, 1, self._is_good)
        if refutation := self._refutation(centres(self.runs.arrays, doubtful or regions, self.runs.batch)):
            return refutation
        readings = [cube for region in regions for cube in cubes(self.decoder, region)]
        possible = self.context.circuit.any_of(map(self.target.within, readings))
        every_model = self.claim.kind == "semantic-encoding"
        if every_model and (missed := self._member(self.target.is_model, -possible)) is not None:
            return {**argument, "missed": missed}
        if (suspect := self._member(possible, -self.target.is_model)) is not None:
            raise Undecided(
                f"no limit point was found to break it, but one may stand for {_set(suspect)}: runs may end on "
                "a threshold, or the network is too large to enclose; declare a `band` if they keep clear of it"
            )
        if self.intersection and not all(
            self.decoder.is_whole(cube) and cube == readings[0] for cube in readings
        ):
            raise Undecided(
                "the limit states may disagree, which would leave M_N empty; try union, or a `band`"
            )
        return {**argument, "traps": self._witnesses(regions) if every_model else []}

    def _cube(self, truths: tuple[bool, ...]) -> Cube:
        return self.decoder.always | dict(zip(self.decoder.atoms, truths))

    def _member(self, *literals: int) -> list[str] | None:
        found = self.solver.find(*literals)
        return None if found is None else [atom for atom, node in self.target.atoms.items() if node in found]

    def _non_model(self, cube: Cube) -> list[str] | None:
        if len(cube) == len(self.target.atoms):
            return None if self.target.knowledge.is_model(cube) else [atom for atom in cube if cube[atom]]
        return self._member(self.target.within(cube), -self.target.is_model)

    def _is_good(self, region: Region) -> bool:
        readings = cubes(self.decoder, region)
        sharp = self.claim.kind == "semantic-encoding" or self.intersection
        if sharp and len(region.lower) <= _VAGUE_BOXES and not all(map(self.decoder.is_whole, readings)):
            return False
        return all(self._non_model(cube) is None for cube in readings)

    def _explore(self, starts: Array) -> Iterator[tuple[bool, ...]]:
        for found in self.runs.orbits(starts):
            for orbit in found.shifted(self.context):
                check_time("reading limit states")
                known = self.orbits.setdefault(truths := tuple(self.runs.truths(orbit.state).tolist()), [])
                if len(known) < _ORBITS_PER_READING and truths not in self._traps:
                    known.append(orbit)
                    yield truths

    def _trap(self, truths: tuple[bool, ...]) -> dict[str, Any] | None:
        orbits = self.orbits[truths]
        while truths not in self._traps and orbits and self._failures < _MAX_FAILED_TRAPS:
            found = self.runs.trap(orbits.pop())
            if found and reading_of(self.context, found[1]) == self._cube(truths):
                self._traps[truths] = found[0]
            else:
                self._failures += 1
        return self._traps.get(truths)

    def _refutation(self, starts: Array) -> dict[str, Any] | None:
        non_models = (
            {"trap": trap, "true": true}
            for truths in self._explore(starts)
            if (true := self._non_model(self._cube(truths))) is not None and (trap := self._trap(truths))
        )
        if found := up_to(self.claim.counterexamples, non_models):
            return {"non_models": found}
        if (
            self.intersection
            and len(clash := up_to(2, filter(None, map(self._trap, list(self.orbits))))) == 2
        ):
            return {"clash": clash}
        return None

    def _witnesses(self, regions: list[Region]) -> list[dict[str, Any]]:
        """A trap for each model."""
        circuit, middles = self.context.circuit, centres(self.runs.arrays, regions, 10**9)
        for part in np.array_split(middles, len(middles) // self.runs.batch + 1):
            list(self._explore(part))
        traps = {truths: trap for truths in list(self.orbits) if (trap := self._trap(truths))}
        reached = circuit.any_of([self.target.within(self._cube(truths)) for truths in traps])
        if (model := self._member(self.target.is_model, -reached)) is not None:
            raise Undecided(
                f"the network is a neural model, but no limit point was found for the model {_set(model)}, nor "
                "ruled out; claim neural-model, or declare a `band`"
            )
        return list(traps.values())


def _set(atoms: list[str]) -> str:
    return "{" + ", ".join(atoms[:20]) + ", ..." * (len(atoms) > 20) + "}"
