"""`logic = "program"`."""

from nesyformal.formats.table import Table
from nesyformal.logic.knowledge import Source
from nesyformal.logic.program import Program


def read(source: Source, options: Table) -> Program:
    options.allow("semantics", "inputs")
    return Program(source, options.get("semantics", str, "supported"), options.names("inputs", ()))
