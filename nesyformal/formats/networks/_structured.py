"""Reads a graph network or a transformer, and places its mistakes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from nesyformal.formats.table import Table
from nesyformal.networks.structured import PartError

T = TypeVar("T")


def build(make: Callable[..., T], keys: Sequence[str], table: Table) -> T:
    table.allow(*keys)
    try:
        return make(**{key: table.entries.get(key) for key in keys})
    except PartError as error:
        path = (*table.path, *error.path)
        header = ".".join(map(str, path[:2]))
        if f"[[{header}]]" in table.source.text:
            place = Table({}, table.source, (header, *path[2:]))
        else:  # nothing shows where one layer ends and the next begins
            place = Table({}, table.source, (*table.path, *error.path[:1]))
        raise place.error(None, error.cause, error.remedy) from None
