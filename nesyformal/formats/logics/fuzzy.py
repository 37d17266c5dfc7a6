"""`logic = "fuzzy"`: `[0.75, 1]: A | B` on each line."""

from nesyformal.formats.table import Table
from nesyformal.logic.fuzzy import Fuzzy
from nesyformal.logic.knowledge import Source


def read(source: Source, options: Table) -> Fuzzy:
    options.allow("connectives", "implication", "sat_agg")
    for key in options.entries:
        with options.at(key):  # alone, so that a mistake has its own line
            Fuzzy("", **{key: options.get(key, str)})
    return Fuzzy(source, **options.entries)
