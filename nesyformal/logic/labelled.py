"""What penalty and fuzzy logic share: a propositional formula on each line, with a label before it."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from nesyformal.errors import InputError
from nesyformal.logic.formula_syntax import is_blank, without_spaces
from nesyformal.logic.knowledge import Knowledge, Source

T = TypeVar("T")


class LabelledKnowledge(Knowledge):
    def atom_named(self, name: str) -> str:
        compact = without_spaces(name)
        return name if compact == name or name in self.atoms else compact


def parse_lines(given: str | Source | Iterable[T], parse: Callable[[str, str | None, int], T]) -> list[T]:
    if not isinstance(given, str | Source):
        return list(given)
    source = Source(given) if isinstance(given, str) else given
    sentences = []
    for line, text in source.lines():
        if not is_blank(text):
            try:
                sentences.append(parse(text, source.file, line))
            except InputError as error:
                raise source.error(line, error.cause, error.remedy) from None
    return sentences
