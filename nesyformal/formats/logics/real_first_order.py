"""`logic = "real-first-order"`: universal sentences over a box of real points."""

from nesyformal.formats.table import Table
from nesyformal.logic.first_order_reals import RealFirstOrder
from nesyformal.logic.knowledge import Source


def read(source: Source, options: Table) -> RealFirstOrder:
    options.allow("box", "functions")
    return RealFirstOrder(source, options.get("box", list), options.get("functions", dict, {}))
