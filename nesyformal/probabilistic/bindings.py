"""Sorts what a caller binds to a query's variables into network inputs and symbols."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any

from nesyformal.errors import InputError, suggest
from nesyformal.probabilistic.terms import Input, Value


@dataclass
class Bindings:
    """Arrays are torch's or numpy's. One with a single row, like a lone symbol, serves every example."""

    placeholders: dict[str, Value] = field(default_factory=dict)  # an Input, or a list of them
    arrays: dict[str, Any] = field(default_factory=dict)  # by the name of the Input
    symbols: dict[str, list[Value]] = field(default_factory=dict)  # one for each example
    batch: int = 1

    @staticmethod
    def of_batch(given: Mapping[str, Any]) -> "Bindings":
        """An array is a network's input unless it is a vector of integers; a list holds a symbol for each example."""
        bindings = Bindings()
        for name, value in given.items():
            if _holds_inputs(value, 1):
                bindings.placeholders[name] = bindings._placeholder(name, value)
            else:
                symbols = _symbol(value)
                bindings.symbols[name] = list(symbols) if isinstance(symbols, tuple) else [symbols]
        sizes = {name: len(rows) for name, rows in (bindings.arrays | bindings.symbols).items()}
        if len(several := set(sizes.values()) - {1}) > 1 or 0 in several:
            listed = ", ".join(f"{name} has {size}" for name, size in sizes.items())
            raise InputError(f"the batch is uneven or empty: {listed}", "give each a row for every example")
        bindings.batch = max(several, default=1)
        for name, rows in bindings.symbols.items():
            bindings.symbols[name] = rows * (bindings.batch // len(rows))
        return bindings

    @staticmethod
    def of_example(given: Mapping[str, Any]) -> "Bindings":
        """As a batch of one. A list is now a Prolog list."""
        return Bindings.of_batch({name: _as_batch(value) for name, value in given.items()})

    def _placeholder(self, name: str, value: Any) -> Value:
        if isinstance(value, list | tuple):
            return tuple(
                self._placeholder(f"{name}[{position}]", item) for position, item in enumerate(value)
            )
        self.arrays[name] = value
        return Input(name)

    def require_variables(self, known: Iterable[str]) -> None:
        variables = set(known) - {"_"}
        for name in (*self.placeholders, *self.symbols):
            if name not in variables:
                remedy = (
                    suggest(name, sorted(variables)) if variables else "its variables start with a capital"
                )
                raise InputError(f"the query has no variable {name}", remedy)

    def suspect_labels(self) -> None:
        """For a query that can never hold: labels given as floats, or as a column, were taken for inputs."""
        for name, array in self.arrays.items():
            if prod(array.shape[1:]) == 1:
                cause = f"the query can never hold with {name} as a network's input"
                raise InputError(cause, f"if {name} holds labels, give them as a flat list of integers")

    def rows(self, names: Iterable[str]) -> list[tuple[Value, ...]]:
        """The values of these symbols in each example."""
        return list(zip(*(self.symbols[name] for name in names))) or [()] * self.batch


def _holds_inputs(value: Any, batch_axes: int) -> bool:
    """Whether it is an input, or a list of inputs or of such lists."""
    if isinstance(value, list | tuple):
        return bool(value) and all(_holds_inputs(item, batch_axes) for item in value)
    axes = getattr(value, "ndim", -1)
    return axes > batch_axes or (axes == batch_axes and "float" in str(value.dtype))


def _as_batch(value: Any) -> Any:
    if not _holds_inputs(value, 0):
        return [_symbol(value)]
    return [*map(_as_batch, value)] if isinstance(value, list | tuple) else value[None]


def _symbol(value: Any) -> Value:
    plain = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(plain, list | tuple | range):
        return tuple([item if type(item) is int else _symbol(item) for item in plain])
    if isinstance(plain, bool):
        return str(plain).lower()
    if not isinstance(plain, int | float | str):
        raise InputError(
            f"{value!r:.60} cannot stand in a query", "give a tensor, a number, a string or a list"
        )
    return plain
