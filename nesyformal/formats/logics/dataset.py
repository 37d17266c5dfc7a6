"""`logic = "dataset"`: labelled examples as CSV."""

from nesyformal.formats.table import Table
from nesyformal.logic.dataset import Dataset
from nesyformal.logic.knowledge import Source


def read(source: Source, options: Table) -> Dataset:
    options.allow("label", "ignore")
    return Dataset.from_csv(source, options.get("label", str, "label"), options.names("ignore", ()))
