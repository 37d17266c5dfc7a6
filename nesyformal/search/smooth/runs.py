"""Simulates many runs in floating point, and turns the cycles that they approach into traps."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from nesyformal.claims.smooth.band import extreme_states
from nesyformal.claims.smooth.decoding import Decoder, enclosures_of, network_of, start_of
from nesyformal.claims.smooth.regions import arrays_of
from nesyformal.claims.smooth.traps import MARGIN_PARTS, Trap, replay, widened
from nesyformal.clock import check_time
from nesyformal.context import Context
from nesyformal.errors import InvalidArgument
from nesyformal.exact import spelled
from nesyformal.networks.smooth_arrays import LARGEST, Array
from nesyformal.networks.smooth_exact import is_inside
from nesyformal.networks.smooth_signs import halves
from nesyformal.search.smooth.band import leak_of

_MAX_STARTS = 2048
_BATCH_TERMS = 400_000
_MAX_PERIOD = 64
_ROUNDS = (8, 24, 64, 128, 256, 1024)  # updates between looks for a cycle
_CLOSE = 1e-10
_INFLATIONS = 200
_WIDE = MARGIN_PARTS // 10**4  # a box that has grown past this may say little
_RADII = [MARGIN_PARTS // parts for parts in (10**6, 10**5, 10**7)]
_EXACT_WORK = 6_000_000  # weights read in one attempt at a trap


@dataclass
class Orbit:
    """`updates` after `start`, a run is at `state`, which seems to have this period."""

    start: Array
    updates: int
    state: Array
    period: int

    def shifted(self, context: Context) -> Iterator["Orbit"]:
        """The same cycle, from each of its states."""
        state = self.state
        for phase in range(self.period):
            yield Orbit(self.start, self.updates + phase, state, self.period)
            state = arrays_of(context).update(state[None])[0]


class Runs:
    @staticmethod
    def of(context: Context) -> "Runs":
        return context.once("runs", lambda: Runs(context))

    def __init__(self, context: Context):
        self.context = context
        self.network = network_of(context.theory)
        self.arrays = arrays_of(context)
        self.batch = max(16, min(_MAX_STARTS, _BATCH_TERMS // len(self.arrays.weights)))

    @cached_property
    def _corners(self) -> Array:
        """By sign and then by end, the halves that each neuron starts in."""
        if self.network.band is not None:
            both = [halves(self.network, position) for position in range(self.arrays.size)]
            return np.array(both, dtype=float).transpose(1, 2, 0)
        low, high = self.arrays.low, self.arrays.high
        low, high = (
            np.where(np.isinf(low), np.minimum(high, 0) - 4, low),
            np.where(np.isinf(high), np.maximum(low, 0) + 4, high),
        )
        middle, apart = (low + high) / 2, self.arrays.two_valued
        return np.array([[low, np.where(apart, low, middle)], [np.where(apart, high, middle), high]])

    def placed(self, signs: Any, seed: int = 0) -> Array:
        """States with these signs: at the ends of their halves, leaning each way, or anywhere in them."""
        random, (false, true) = np.random.default_rng(seed), self._corners
        style = (np.arange(len(signs)) % 8)[:, None]
        anywhere = random.random(signs.shape)
        share = np.select(
            [style == 0, style == 1, style == 2, style == 3, style < 6],
            [signs, ~signs, 0, 1, anywhere.round()],
            anywhere,
        )
        low, high = np.where(signs, true[0], false[0]), np.where(signs, true[1], false[1])
        return np.asarray(np.where(share == 1, high, low + share * (high - low)))

    def starts(self, seed: int = 0) -> Array:
        """Uniform signs come first, as they make the plainest counterexamples."""
        random = np.random.default_rng(seed)
        density = random.choice([0.5, 0.5, 0.1, 0.3, 0.7, 0.9], (self.batch, 1))
        density[:4], density[4:8] = 0, 1
        signs = random.random((self.batch, self.arrays.size)) < density
        signs[8:] = signs[8:][np.argsort(signs[8:].sum(axis=1), kind="stable")]
        states = self.placed(signs, seed)
        states[4] = self._corners[1, 1]
        if self.network.band is not None:
            leak = leak_of(self.context)
            states[-2:] = extreme_states(self.context, leak["neuron"], leak["signs"])
        return states

    def orbits(self, starts: Array) -> Iterator[Orbit]:
        """One for each cycle that runs from `starts` come close to."""
        states, done, steps = starts, 0, self.network.steps
        seen: set[bytes] = set()
        for updates in _ROUNDS:
            updates += -updates % steps if self.network.band is not None else 0
            for _ in range(updates):
                check_time("simulating the network")
                states = self.arrays.update(states)
            later, periods, done = states, np.zeros(len(states), int), done + updates
            for period in range(1, min(updates, _MAX_PERIOD) + 1):
                later = self.arrays.update(later)
                periods[(periods == 0) & (abs(later - states).max(axis=1) < _CLOSE)] = period
                if periods.all():
                    break
            for row in np.flatnonzero((periods > 0) & (abs(states).max(axis=1) < LARGEST)):
                orbit = Orbit(starts[row], done, states[row], int(periods[row]))
                if _key(orbit.state) not in seen:
                    seen.update(_key(each.state) for each in orbit.shifted(self.context))
                    yield orbit
            # Runs that are slow to settle are mostly alike, so fewer of them go on each time.
            rows = np.flatnonzero(periods == 0)[: max(8, 64 * self.batch // done)]
            starts, states = starts[rows], states[rows]
            if not len(rows):
                return

    def stored(self, state: Array) -> list[str]:
        """Short decimals near a state, in the state space."""
        stored = []
        for position, value in enumerate(state.tolist()):
            (low, _), (_, high) = sides = halves(self.network, position)
            number = Fraction(round(value * 10**9), 10**9)
            if not self.network.contains(position, number):
                ends = [end for end in (low, high, *sides[0], *sides[1]) if type(end) is not float]
                number = Fraction(min(ends, key=lambda end: abs(end - number)))
            stored.append(str(spelled(number)))
        return stored

    def trap(self, orbit: Orbit) -> tuple[dict[str, Any], Trap] | None:
        direct = self.network.band is None
        start, updates = (
            (self.stored(orbit.state), 0) if direct else (self.stored(orbit.start), orbit.updates)
        )
        lap = {"start": start, "updates": updates, "period": orbit.period}
        margins = self._margins(start, updates, orbit.period)
        shapes: list[dict[str, Any]] = [{"margins": margins}] if margins else []
        if not margins or max(map(max, margins)) > _WIDE:
            shapes = [{"radius": radius} for radius in _RADII] + shapes
        for shape in shapes:
            with suppress(InvalidArgument):
                return lap | shape, replay(self.context, lap | shape)
        return None

    def _margins(self, start: list[str], updates: int, period: int) -> list[list[int]] | None:
        """Widen the run's box wherever its image sticks out, until none does."""
        exact = enclosures_of(self.context)
        core = exact.run(start_of(self.context, start), updates)
        margins, part, extra = [[0, 0] for _ in core], exact.grid // MARGIN_PARTS, MARGIN_PARTS // 10**7
        for _ in range(max(8, min(_INFLATIONS, _EXACT_WORK // (exact.cost * period)))):
            box = widened(core, margins, exact.grid)
            image = exact.run(box, period)
            if is_inside(image, box):
                return margins
            for margin, (low, high), (least, most), (bottom, top) in zip(margins, box, image, core):
                margin[0] = (bottom - least) // part + extra if least < low else margin[0]
                margin[1] = (most - top) // part + extra if most > high else margin[1]
            if max(map(max, margins)) > 100 * MARGIN_PARTS:
                break
        return None

    def truths(self, states: Array) -> Any:
        decoder = Decoder.of(self.context)
        cuts = self.context.once(
            "cuts", lambda: np.array([float(max(-LARGEST, min(cut, LARGEST))) for cut in decoder.thresholds])
        )
        return states[..., decoder.positions] >= cuts


def _key(state: Array) -> bytes:
    return (state.round(6) + 0.0).tobytes()
