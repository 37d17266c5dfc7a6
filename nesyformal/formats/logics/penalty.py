"""`logic = "penalty"`: `2: A | B` on each line."""

from nesyformal.formats.table import Table
from nesyformal.logic.knowledge import Source
from nesyformal.logic.penalty import Penalty


def read(source: Source, options: Table) -> Penalty:
    options.allow()
    return Penalty(source)
