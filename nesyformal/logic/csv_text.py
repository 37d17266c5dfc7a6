"""CSV as spreadsheets save it: with commas, semicolons or tabs, and with empty rows and cells at the end."""

import csv
import io
from collections.abc import Iterator, Sequence

from nesyformal.errors import InputError, suggest
from nesyformal.logic.knowledge import Source


def csv_rows(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with its line."""
    first = source.text.lstrip().partition("\n")[0]
    reader = csv.reader(
        io.StringIO(source.text), delimiter=max(",;\t", key=first.count), skipinitialspace=True
    )
    try:
        for raw in reader:
            if any(cells := [cell.strip() for cell in raw]):
                yield source.line(reader.line_num), cells
    except csv.Error as error:
        raise source.error(
            source.line(reader.line_num), f"this is not CSV: {error}", "mend its quotes"
        ) from None


def column_named(name: str, header: Sequence[str]) -> int:
    """Letter case counts only where it tells two columns apart."""
    found = [k for k, cell in enumerate(header) if cell == name]
    found = found or [k for k, cell in enumerate(header) if cell.casefold() == name.casefold()]
    if len(found) != 1:
        remedy = "keep one" if found else suggest(name, header, "the first row must name the columns")
        raise InputError(f"the data has {len(found) or 'no'} columns named {name!r}", remedy)
    return found[0]
