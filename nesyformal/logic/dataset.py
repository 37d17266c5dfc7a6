"""A labelled data set as a knowledge base (section 3.4): the sentence R_label(c_x) for each example x."""

import csv
import io
from collections.abc import Collection, Sequence
from copy import copy
from decimal import Decimal
from typing import Any, Self

import numpy as np

from nesyformal.errors import InputError, located
from nesyformal.logic.csv_text import column_named, csv_rows
from nesyformal.logic.knowledge import Knowledge, Source, cite


class Dataset(Knowledge):
    """`examples` has a row of numbers for each label. Without `columns`, they are the network's inputs in order."""

    logic = "dataset"
    two_valued = False  # its atoms are about examples, and have no neurons of their own
    atoms: Sequence[str] = ()

    def __init__(self, examples: Any, labels: Any, columns: Sequence[str] | None = None):
        self.labels = [str(label).strip() for label in np.asarray(labels).ravel().tolist()]
        try:
            table = np.asarray(examples, dtype=np.float64)
        except (TypeError, ValueError):
            table = np.zeros(0)
        if (
            not self.labels
            or table.ndim < 2
            or len(table) != len(self.labels)
            or not np.isfinite(table).all()
        ):
            raise InputError(
                "the data set is not a row of finite numbers for each label", "give at least one example"
            )
        self.examples = table.reshape(len(table), -1)
        self.columns = None if columns is None else list(columns)
        if (
            self.columns is not None
            and not len(set(self.columns)) == len(self.columns) == self.examples.shape[1]
        ):
            raise InputError("the columns do not each have a name of their own", "give each column one name")
        self.file: str | None = None
        self.lines: Sequence[int] = ()
        self._typed: Sequence[str] = ()  # each row of a CSV file, whose decimals mean what they spell

    @classmethod
    def from_csv(cls, source: Source, label: str = "label", ignore: Collection[str] = ()) -> Self:
        """A header, then an example on each line."""
        header: list[str] = []
        rows, typed, labels, lines = [], [], [], []
        for line, cells in csv_rows(source):
            with located(source.file, line):
                if not header:
                    header = cells if cells[-1] else cells[:-1]
                    at, *skipped = [column_named(name, header) for name in (label, *ignore)]
                    kept = [k for k in range(len(header)) if k != at and k not in skipped]
                    continue
                if len(cells) < len(header) or any(cells[len(header) :]):
                    raise InputError(f"the row has {len(cells)} cells, not {len(header)}", "match the header")
                numbers = [cells[k] for k in kept]
                rows.append(_numbers(numbers))
            typed.append(",".join(numbers))
            labels.append(cells[at])
            lines.append(line)
        dataset = cls(rows, labels, [header[k] for k in kept] if header else None)
        dataset.file, dataset.lines, dataset._typed = source.file, lines, typed
        return dataset

    def with_neurons(self, atoms: Sequence[str], held: Collection[str]) -> Self:
        bound = copy(self)
        bound.atoms = atoms
        return bound

    def decimals(self, number: int) -> list[Decimal]:
        """An example, exactly."""
        return list(
            map(Decimal, self._typed[number].split(",") if self._typed else self.examples[number].tolist())
        )

    def line(self, number: int) -> int | None:
        return self.lines[number] if self.lines else None

    def sentence(self, number: int) -> str:
        return cite(f"{self.labels[number]}(example {number + 1})", self.file, self.line(number))

    def to_table(self) -> dict[str, Any]:
        columns = self.columns or [f"column {k + 1}" for k in range(self.examples.shape[1])]
        label = "_" * max(map(len, columns)) * ("label" in columns) + "label"
        text = io.StringIO()
        rows = ([*self.decimals(number), own] for number, own in enumerate(self.labels))
        csv.writer(text, lineterminator="\n").writerows([[*columns, label], *rows])
        return {"text": text.getvalue(), "label": label}

    def __str__(self) -> str:
        return f"{len(self.labels):,} labelled examples\n"


def _numbers(cells: list[str]) -> Any:
    try:
        row = np.array(cells, dtype=np.float64)
    except ValueError as error:
        raise InputError(str(error), "write a number, or list the column in `ignore`") from None
    if not np.isfinite(row).all():
        raise InputError("the row has a number that is not finite", "remove the row, or fill in the value")
    return row
