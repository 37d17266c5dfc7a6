"""`type = "table"`: an encoding function row by row."""

from nesyformal.encodings.table import TableEncoding
from nesyformal.formats.table import Table


def read(table: Table) -> TableEncoding:
    table.allow("aggregation", "rows", "otherwise")
    rows = []
    for row in table.tables("rows"):
        row.allow("state", "atoms")
        rows.append((row.get("state", dict), row.get("atoms", object)))
    aggregation = table.get("aggregation", str, "union")
    return TableEncoding(rows, table.entries.get("otherwise"), aggregation=aggregation)  # type: ignore[arg-type]
