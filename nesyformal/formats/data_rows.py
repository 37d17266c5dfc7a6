"""Rows of numbers from a CSV file, such as the data around which a trained network is checked."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from nesyformal.errors import InputError, located
from nesyformal.exact import exact
from nesyformal.logic.csv_text import column_named, csv_rows
from nesyformal.logic.knowledge import Source

MAX_CELLS = 5_000_000
_TRUTHS = {"true": 1, "false": 0}


def read_rows(source: Source, names: Sequence[str]) -> list[list[Fraction]]:
    """The columns with these names, in this order. A file with no header must have just these columns."""
    number = cache(lambda text: exact(_TRUTHS.get(text.lower(), text)))
    columns: list[int] | None = None
    width = 0
    rows = []
    for line, cells in csv_rows(source):
        with located(source.file, line):
            if columns is None:
                width = len(cells)
                if all(cell[:1] in "+-.0123456789" for cell in cells) and not set(names) <= set(cells):
                    if width != len(names):
                        cause = f"the data has {width} columns and no header, for {len(names)} inputs"
                        raise InputError(cause, "add a first row that names the columns")
                    columns = list(range(width))
                else:
                    columns = [column_named(name, cells) for name in names]
                    continue
            if len(cells) <= max(columns) or any(cells[width:]):
                raise InputError(f"this row has {len(cells)} cells, not {width}", "use . as the decimal mark")
            rows.append([number(cells[column]) for column in columns])
            if len(rows) * len(names) > MAX_CELLS:
                raise InputError(f"the data has over {MAX_CELLS:,} values", "check a sample of its rows")
    return rows
