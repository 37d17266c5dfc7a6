"""`type = "gnn"`."""

from nesyformal.formats.networks._structured import build
from nesyformal.formats.table import Table
from nesyformal.networks.graph_network import KEYS, GraphNetwork


def read(table: Table) -> GraphNetwork:
    return build(GraphNetwork, KEYS, table)
