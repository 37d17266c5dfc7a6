"""Rows of numbers from a CSV file, such as the data around which a trained network is checked."""

import csv
from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from nesyformal.errors import InputError, suggest
from nesyformal.exact import exact
from nesyformal.logic.knowledge import Source

MAX_CELLS = 5_000_000
_TRUTHS = {"true": 1, "false": 0}


def read_rows(source: Source, names: Sequence[str]) -> list[list[Fraction]]:
    """The columns with these names, in this order. A file with no header must have just these columns."""
    lines = source.text.split("\n")
    delimiter = max(",;\t", key=lambda mark: next((line for line in lines if line.strip()), "").count(mark))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    number = cache(lambda text: exact(_TRUTHS.get(text.lower(), text)))
    columns: list[int] | None = None
    width = 0
    rows = []
    try:
        for raw in reader:
            if not any(cells := [cell.strip() for cell in raw]):
                continue
            if columns is None:
                width = len(cells)
                if all(cell[:1] in "+-.0123456789" for cell in cells) and not set(names) <= set(cells):
                    if width != len(names):
                        cause = f"the data has {width} columns and no header, for {len(names)} inputs"
                        raise InputError(cause, "add a first row that names the columns")
                    columns = list(range(width))
                else:
                    columns = [_column(name, cells) for name in names]
                    continue
            if len(cells) <= max(columns) or any(cells[width:]):
                raise InputError(f"this row has {len(cells)} cells, not {width}", "use . as the decimal mark")
            rows.append([number(cells[column]) for column in columns])
            if len(rows) * len(names) > MAX_CELLS:
                raise InputError(f"the data has over {MAX_CELLS:,} values", "check a sample of its rows")
    except InputError as error:
        raise source.error(reader.line_num, error.cause, error.remedy) from None
    except csv.Error as error:
        raise source.error(reader.line_num, f"this is not CSV: {error}", "mend its quotes") from None
    return rows


def _column(name: str, header: list[str]) -> int:
    found = [k for k, cell in enumerate(header) if cell == name]
    found = found or [k for k, cell in enumerate(header) if cell.casefold() == name.casefold()]
    if len(found) != 1:
        remedy = suggest(name, header, "the first row must name the inputs") if not found else "keep one"
        raise InputError(f"the data has {len(found) or 'no'} columns named {name!r}", remedy)
    return found[0]
