"""A table of a TOML or JSON file, which checks its keys and knows roughly where each one stands."""

import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeVar

from nesyformal.errors import InputError, suggest
from nesyformal.exact import exact
from nesyformal.formats.files import FilePath, read_source
from nesyformal.logic.knowledge import Source

T = TypeVar("T")

REQUIRED: Any = object()
MAX_KEY_PARTS = 100  # tomllib's time and memory are quadratic in them
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(rf"\n[ \t\[]*+(?:{_KEY_PART}\.){{{MAX_KEY_PARTS},}}+{_KEY_PART}[=\]]")
_TYPE_NAMES = {
    str: "text in quotes",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


class Table:
    """Decimals in `entries` are `Decimal`s; `number` and `nesyformal.exact` make them fractions."""

    def __init__(self, entries: dict[str, Any], source: Source, path: tuple[str | int, ...] = ()):
        self.entries = entries
        self.source = source
        self.path = path

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def allow(self, *keys: str) -> None:
        for key in self.entries:
            if key not in keys:
                where = f" in {'.'.join(map(str, self.path))}" if self.path else ""
                raise self.error(key, f"unknown key {key!r}{where}", suggest(key, keys))

    def one_of(self, *keys: str) -> str:
        present = [key for key in keys if key in self.entries]
        if len(present) != 1:
            cause = f"[{'.'.join(map(str, self.path))}] has {' and '.join(present) or 'no content'}"
            raise self.error(None, cause, f"give exactly one of {', '.join(keys)}")
        return present[0]

    def get(self, key: str, kind: type[T], default: T = REQUIRED) -> T:
        if key not in self.entries:
            if default is REQUIRED:
                raise self.error(None, f"the key {key!r} is missing", "add it")
            return default
        value = self.entries[key]
        if (
            kind is int
            and type(value) is Decimal
            and value.is_finite()
            and value.adjusted() < 15
            and value == int(value)
        ):
            value = int(value)
        if kind is not object and type(value) is not kind:
            shown = repr(value) if isinstance(value, str) else str(value)
            raise self.error(key, f"{key} is {shown:.60}", f"it must be {_TYPE_NAMES[kind]}")
        return value  # type: ignore[no-any-return]

    def number(self, key: str, default: Any = REQUIRED) -> Fraction:
        with self.at(key):
            return exact(self.get(key, object, default))

    def names(self, key: str, default: Iterable[str] = REQUIRED) -> list[str]:
        names = list(self.get(key, list, default))
        if not all(isinstance(name, str) for name in names):
            raise self.error(key, f"{key} holds something that is not a name", "put each name in quotes")
        return names

    def table(self, key: str, default: dict[str, Any] = REQUIRED) -> "Table":
        return Table(self.get(key, dict, default), self.source, (*self.path, key))

    def tables(self, key: str) -> list["Table"]:
        listed = self.entries.get(key, [])
        if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
            raise self.error(key, f"{key} is not a list of tables", f"start each with [[{key}]]")
        return [Table(entry, self.source, (*self.path, key, number)) for number, entry in enumerate(listed)]

    def without(self, *keys: str) -> "Table":
        return Table(
            {key: value for key, value in self.entries.items() if key not in keys}, self.source, self.path
        )

    def file(self, key: str) -> str:
        """A path, which is relative to the file that names it."""
        path = os.path.join(os.path.dirname(self.source.file or ""), self.get(key, str))
        if not os.path.isfile(path):
            raise self.error(
                key, f"there is no file {path!r}", "a path is relative to the file that names it"
            )
        return path

    def text(self, key: str) -> Source:
        """Inline text, whose line numbers are those of this file."""
        text = self.get(key, str)
        start = self._position(key)
        opening = re.compile(r"""[^=]*=[ \t]*("{3}|'{3})?(\n)?""").match(self.source.text, start)
        block, skipped = (bool(opening[1]), bool(opening[2])) if opening else (False, False)
        return Source(text, self.source.file, self.source.text.count("\n", 0, start) + 1 + skipped, not block)

    def line(self, key: str | None = None) -> int:
        return self.source.text.count("\n", 0, self._position(key)) + 1

    def error(self, key: str | None, cause: str, remedy: str) -> InputError:
        return self.source.error(self.line(key), cause, remedy)

    @contextmanager
    def at(self, key: str | None = None) -> Iterator[None]:
        """Place any `InputError` that has no file at this key."""
        try:
            yield
        except InputError as error:
            if error.file is None:
                raise self.error(key, error.cause, error.remedy) from None
            raise

    def _position(self, key: str | None) -> int:
        """Neither parser keeps positions, so each key of the path is sought after the one before."""
        text = self.source.text
        position = 0
        path = self.path if key is None else (*self.path, key)
        for depth, part in enumerate(path):
            if isinstance(part, int):
                for _ in range(part):
                    header = text.find(f"[[{path[depth - 1]}]]", position + 1)
                    position = max(position, header)
                continue
            # A neuron's name also occurs as a source of weights, where no table follows it.
            after = r"\s*(?:[=:]\s*\{|[.\]])" if depth and path[depth - 1] == "neurons" else r"\s*[=:.\]]"
            pattern = rf"""^[^#\n]*?(?<![\w-])(?P<key>{re.escape(part)})["']?{after}"""
            line_start = text.rfind("\n", 0, position) + 1
            if match := re.compile(pattern, re.MULTILINE).search(text, line_start):
                position = max(position, match.start("key"))
        return position


def read_table(path: FilePath) -> Table:
    """A `.json` file, or else TOML."""
    source = read_source(path)
    is_json = os.fspath(path).lower().endswith(".json")
    language = "JSON" if is_json else "TOML"
    if not is_json and (key := _LONG_KEY.search("\n" + source.text)):
        line = source.text.count("\n", 0, key.start()) + 1
        raise source.error(line, f"a dotted key has over {MAX_KEY_PARTS} parts", "flatten it")
    try:
        if is_json:
            entries = json.loads(source.text, parse_float=Decimal, object_pairs_hook=_without_repeats)
        else:
            entries = tomllib.loads(source.text, parse_float=Decimal)
    except InputError as error:
        raise InputError(error.cause, error.remedy, source.file) from None
    except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
        place = re.search(r"line (\d+)", str(error))
        line = int(place[1]) if place else source.text.rstrip().count("\n") + 1
        raise source.error(line, f"this is not valid {language}: {error}", "mend the syntax there") from None
    except (ValueError, ArithmeticError):
        raise InputError("a number is too long", "scale it down or round it", source.file) from None
    except RecursionError:
        raise InputError(f"the {language} is nested too deeply", "flatten it", source.file) from None
    if not isinstance(entries, dict):
        raise source.error(1, "the file does not hold a table", 'start it with {"neurons": ...')
    return Table(entries, source)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = dict(pairs)
    if len(entries) < len(pairs):
        from collections import Counter

        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {repeated!r} occurs twice in one object", "keep one, or add the two up")
    return entries
