"""`logic = "foc2"`."""

from nesyformal.formats.table import Table
from nesyformal.logic.classifiers import FOC2
from nesyformal.logic.knowledge import Source


def read(source: Source, options: Table) -> FOC2:
    options.allow()
    return FOC2(source)
