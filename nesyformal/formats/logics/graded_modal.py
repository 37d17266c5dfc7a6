"""`logic = "graded-modal"`."""

from nesyformal.formats.table import Table
from nesyformal.logic.classifiers import GradedModal
from nesyformal.logic.knowledge import Source


def read(source: Source, options: Table) -> GradedModal:
    options.allow()
    return GradedModal(source)
