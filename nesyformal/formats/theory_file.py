"""Theory files."""

import gc
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from nesyformal import plugins
from nesyformal.catalogue import judge_of, validate
from nesyformal.encodings.base import BaseEncoding
from nesyformal.errors import InputError
from nesyformal.formats.files import FilePath, read_source, recording
from nesyformal.formats.network_file import read_network
from nesyformal.formats.table import Table, read_table
from nesyformal.logic.knowledge import Knowledge
from nesyformal.theory import Claim, Theory


def load_theory(path: FilePath) -> Theory:
    """Read and validate a theory file. Nothing in it is ever run as code."""
    with recording() as digests, _without_collections():
        table = read_table(path)
        table.allow("network", "knowledge", "encoding", "claims")
        knowledge = _knowledge(table.table("knowledge")) if "knowledge" in table else None
        network = read_network(table.table("network"), knowledge) if "network" in table else None
        theory = Theory(network, knowledge, encoding=_encoding(table.table("encoding", {})))
        theory.path = os.fspath(path)
        with table.at("encoding" if "encoding" in table else "network"):
            _ = theory.reading
        theory.claims = [_claim(theory, entry) for entry in table.tables("claims")]
        validate(theory)
    theory.digests = digests
    return theory


@contextmanager
def _without_collections() -> Iterator[None]:
    """A large theory is millions of objects that all stay, and the collector would scan them again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _knowledge(table: Table) -> Knowledge:
    with table.at("logic"):
        reader = plugins.load("formats.logics", table.get("logic", str), "logic")
    inline = table.one_of("text", "file") == "text"
    source = table.text("text") if inline else read_source(table.file("file"))
    with table.at():
        return reader.read(source, table.without("logic", "text", "file"))  # type: ignore[no-any-return]


def _encoding(table: Table) -> BaseEncoding:
    with table.at():
        reader = plugins.load("formats.encodings", table.get("type", str, "neurons"), "type of encoding")
        return reader.read(table.without("type"))  # type: ignore[no-any-return]


def _claim(theory: Theory, table: Table) -> Claim:
    with table.at():
        table.get("name", str, "")
        claim = Claim(table.get("kind", str), **table.without("kind").entries)
        claim.line = table.line()
        if read_options := getattr(judge_of(theory, claim), "read_options", None):
            claim.options |= read_options(theory, table)
    return claim


def find_theories(paths: Iterable[FilePath]) -> list[str]:
    """Files as given, and the theory files below folders, in order of name."""
    found = []
    for path in [os.fspath(given) for given in paths]:
        below = _below(path) if os.path.isdir(path) else [path]
        if not below:
            raise InputError("the folder holds no theory file", "theory files end in .toml", path)
        found += below
    return found


def _below(folder: str) -> list[str]:
    found = []
    for parent, children, files in os.walk(folder):
        children[:] = sorted(child for child in children if not child.startswith("."))
        found += [
            os.path.join(parent, name)
            for name in sorted(files)
            if name.lower().endswith(".toml") and name != "pyproject.toml" and not name.startswith(".")
        ]
    return found
