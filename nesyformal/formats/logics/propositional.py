"""`logic = "propositional"`: formulas, or DIMACS."""

import re

from nesyformal.formats.dimacs import read_dimacs
from nesyformal.formats.table import Table
from nesyformal.logic.knowledge import Source
from nesyformal.logic.propositional import Propositional

_HEADER = re.compile(r"^[ \t]*p[ \t]+cnf\b", re.MULTILINE | re.IGNORECASE)


def read(source: Source, options: Table) -> Propositional:
    options.allow()
    if (source.file or "").lower().endswith((".cnf", ".dimacs")) or _HEADER.search(source.text):
        return read_dimacs(source).knowledge()
    return Propositional(source)
