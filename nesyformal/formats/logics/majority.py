"""`logic = "majority"`."""

from nesyformal.formats.table import Table
from nesyformal.logic.classifiers import StringSentence
from nesyformal.logic.knowledge import Source


def read(source: Source, options: Table) -> StringSentence:
    options.allow()
    return StringSentence(source)
