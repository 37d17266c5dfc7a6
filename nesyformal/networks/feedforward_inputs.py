"""The inputs that claims on a trained network range over, and how a verdict describes them."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import prod
from typing import Any

from nesyformal.errors import InputError, suggest
from nesyformal.exact import exact
from nesyformal.tensor.problem import Box, Domain

MAX_MAGNITUDE = 10**38  # float32 ends soon after
_SHOWN = 6


def family(name: Any) -> list[str]:
    """The names that `pixel[784]` stands for; none for a plain name."""
    parts = re.fullmatch(r"(.+)\[([0-9]{1,6})\]", str(name))
    return [f"{parts[1]}_{k}" for k in range(int(parts[2]))] if parts else []


class Names:
    """The names of a network's inputs or outputs. `pixel[784]` stands for pixel_0 to pixel_783."""

    def __init__(self, listed: Sequence[str], count: int, what: str):
        if isinstance(listed, str) or not all(isinstance(name, str) and name for name in listed):
            raise InputError(f"{what}s is not a list of names", f'write {what}s = ["a", "b"]')
        self.what = what
        self.names: list[str] = []
        self.places: dict[str, list[int]] = {}
        for name in listed:
            spread = len(listed) != count and bool(family(name))
            stem, members = name.rpartition("[")[0], family(name) if spread else [name]
            start = len(self.names)
            self.names += members
            entries = [(member, [start + k]) for k, member in enumerate(members)]
            for key, places in entries + [(stem, list(range(start, len(self.names))))] * spread:
                if self.places.setdefault(key, places) is not places:
                    raise InputError(f"two {what}s are named {key!r}", "give each its own name")
        if len(self.names) != count:
            raise InputError(
                f"{what}s names {len(self.names)}, but the model has {count}",
                f'name each {what} in order, or write "{what[0]}[{count}]"; export the model with a batch of one',
            )

    def find(self, name: Any) -> list[int]:
        if not isinstance(name, str) or name not in self.places:
            raise InputError(f"{name!r} is not an {self.what}", suggest(str(name), self.places))
        return self.places[name]

    def by_place(self, table: Mapping[str, Any]) -> dict[int, Any]:
        """An entry for one member overrides that for its whole family."""
        ordered = sorted(table.items(), key=lambda item: -len(self.find(item[0])))
        return {place: value for name, value in ordered for place in self.find(name)}


class Inputs:
    """An input is Boolean unless it has bounds or an epsilon."""

    def __init__(
        self,
        names: Names,
        values: Sequence[Any],
        bounds: Mapping[str, Sequence[Any]],
        one_hot: Sequence[Sequence[str] | str],
        rows: Sequence[Sequence[Any]] | None,
        epsilon: Any,
    ):
        self.names = names.names
        self.values = tuple(map(exact, values))
        if list(self.values) not in ([0, 1], [-1, 1]):
            raise InputError("values is neither [0, 1] nor [-1, 1]", "these stand for false and true")
        self.bounds = {k: _range(self.names[k], ends) for k, ends in names.by_place(bounds).items()}
        self.groups = tuple(
            tuple(k for name in ([group] if isinstance(group, str) else group) for k in names.find(name))
            for group in one_hot
        )
        grouped = [k for group in self.groups for k in group]
        self.grouped = frozenset(grouped)
        if (epsilon is None) != (rows is None):
            raise InputError("data and epsilon go together", "give both; epsilon = 0 checks just the rows")
        if isinstance(epsilon, Mapping):
            self.radii = {k: exact(radius) for k, radius in names.by_place(epsilon).items()}
        else:
            moved = self.bounds or [k for k in range(len(self.names)) if k not in self.grouped]
            self.radii = {} if epsilon is None else dict.fromkeys(moved, exact(epsilon))
        if not all(0 <= radius < MAX_MAGNITUDE for radius in self.radii.values()):
            raise InputError("epsilon is negative or beyond float32", "give a distance, such as 0.01")
        self.real = frozenset(self.bounds) | frozenset(self.radii)
        self.boolean = [k for k in range(len(self.names)) if k not in self.real]
        if len(grouped) != len(self.grouped) or self.real & self.grouped or not all(self.groups):
            raise InputError("one-hot groups overlap, are empty or hold a real input", "list each input once")
        self.rows = rows is not None
        boxes = [self._whole()] if rows is None else [self._around(k, row) for k, row in enumerate(rows, 1)]
        if not boxes:
            raise InputError("the data has no rows", "add at least one")
        self.domain = Domain(tuple(boxes), frozenset(self.boolean), self.groups)

    def _two_values(self, k: int) -> tuple[Fraction, ...]:
        return (Fraction(0), Fraction(1)) if k in self.grouped else self.values

    def _whole(self) -> Box:
        lower, upper = zip(*(self.bounds.get(k) or self._two_values(k) for k in range(len(self.names))))
        return Box(lower, upper)

    def _around(self, number: int, row: Sequence[Any]) -> Box:
        if len(row) != len(self.names):
            raise InputError(f"row {number} of the data has {len(row)} values, not {len(self.names)}")
        ends = []
        for k, x in enumerate(map(exact, row)):
            least, most = self.bounds.get(k, (-MAX_MAGNITUDE, MAX_MAGNITUDE))
            if not least <= x <= most or (k not in self.real and x not in self._two_values(k)):
                cause = f"in row {number} of the data {self.names[k]!r} is {show(x)}, which it cannot be"
                raise InputError(cause, "a real input needs bounds that hold the data; others are Boolean")
            radius = self.radii.get(k)
            ends.append((max(x - radius, least), min(x + radius, most)) if radius else (x, x))
        box = Box(*zip(*ends))
        if any(sum(box.lower[k] for k in group) != 1 for group in self.groups):
            raise InputError(f"row {number} of the data is not one-hot", "each group needs exactly one 1")
        return box

    def scope(self) -> str:
        """What a verdict covers, as in "on all 4,096 inputs"."""
        if self.rows:
            return f"around all {len(self.domain.boxes):,} rows of the data"
        if self.real:
            return "on all inputs within their bounds"
        count = prod(map(len, self.groups)) << (len(self.names) - len(self.grouped))
        return (
            f"on all {count:,} inputs"
            if count < 10**21
            else f"on all of over 2^{count.bit_length() - 1} inputs"
        )

    def described(self) -> list[str]:
        facts = []
        if plain := [self.names[k] for k in self.boolean if k not in self.grouped]:
            facts.append(f"Boolean inputs ({self.values[0]} or 1): {_some(plain)}")
        if self.groups:
            groups = [f"{{{_some([self.names[k] for k in group])}}}" for group in self.groups]
            facts.append(f"one-hot inputs: {_some(groups)}")
        if self.bounds:
            ranges = [
                f"{self.names[k]} in [{show(a)}, {show(b)}]" for k, (a, b) in sorted(self.bounds.items())
            ]
            facts.append(f"real inputs: {_some(ranges)}")
        if self.rows:
            radii = _some([f"{self.names[k]} ± {show(radius)}" for k, radius in sorted(self.radii.items())])
            rows = f"a row of the data ({len(self.domain.boxes):,} in all)"
            facts.append(f"inputs near {rows}: {radii}" if radii else f"inputs equal to {rows}")
        return facts


def _range(name: str, ends: Any) -> tuple[Fraction, Fraction]:
    if isinstance(ends, str | Mapping) or not hasattr(ends, "__len__") or len(ends) != 2:
        raise InputError(f"the bounds of {name!r} are not a pair", f"write {name} = [0, 1]")
    least, most = map(exact, ends)
    if least > most:
        raise InputError(f"the bounds of {name!r} exclude every input", "put the lower bound first")
    if max(-least, most) > MAX_MAGNITUDE:
        raise InputError(f"the bounds of {name!r} are beyond float32", "keep them within ±1e38")
    return least, most


def show(value: Fraction) -> str:
    text = repr(float(value)).removesuffix(".0") if abs(value) <= MAX_MAGNITUDE else "beyond float32"
    return str(value) if value.denominator < 1000 and len(text) > 17 else text


def _some(texts: list[str]) -> str:
    more = f" and {len(texts) - _SHOWN:,} more" if len(texts) > _SHOWN + 1 else ""
    return ", ".join(texts[:_SHOWN] if more else texts) + more
