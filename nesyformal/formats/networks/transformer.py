"""`type = "transformer"`."""

from nesyformal.formats.networks._structured import build
from nesyformal.formats.table import Table
from nesyformal.networks.transformer import KEYS, Transformer


def read(table: Table) -> Transformer:
    return build(Transformer, KEYS, table)
