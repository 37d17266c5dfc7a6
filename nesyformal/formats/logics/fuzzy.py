"""`logic = "fuzzy"`: `[0.75, 1]: A | B` on each line."""

from nesyformal.formats.table import Table
from nesyformal.logic.fuzzy import Fuzzy
from nesyformal.logic.knowledge import Source


def read(source: Source, options: Table) -> Fuzzy:
    options.allow("connectives", "implication", "sat_agg")
    return Fuzzy(
        source,
        options.get("connectives", str, "min-max"),
        options.get("implication", str) if "implication" in options else None,
        options.get("sat_agg", str, "min"),
    )
