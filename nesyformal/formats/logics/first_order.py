"""`logic = "first-order"`."""

from nesyformal.formats.table import Table
from nesyformal.logic.first_order import FirstOrder
from nesyformal.logic.knowledge import Source


def read(source: Source, options: Table) -> FirstOrder:
    options.allow("domain", "functions", "relations")
    if "domain" not in options:
        raise options.error("logic", "first-order logic needs a domain", 'add, say, domain = ["a", "b"]')
    functions, relations = options.get("functions", dict, {}), options.get("relations", dict, {})
    return FirstOrder(source, options.entries["domain"], functions, relations)
