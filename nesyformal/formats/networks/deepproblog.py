"""`type = "deepproblog"`: a program, and an ONNX file for each of its networks."""

from typing import TYPE_CHECKING

from nesyformal.errors import InputError
from nesyformal.exact import exact
from nesyformal.formats.files import read_source
from nesyformal.formats.table import Table
from nesyformal.probabilistic.subject import Generator, ProgramSubject

if TYPE_CHECKING:
    from nesyformal.tensor.graph import Array, Graph


def read(table: Table) -> ProgramSubject:
    table.allow("text", "program", "networks", "learned")
    inline = table.one_of("text", "program") == "text"
    source = table.text("text") if inline else read_source(table.file("program"))
    networks, generators = {}, {}
    listed = table.table("networks", {})
    for name in listed.entries:
        entry = listed.table(name)
        entry.allow("file", "decoder", "prototypes")
        networks[name] = _graph(entry, "file")
        if "decoder" in entry or "prototypes" in entry:
            generators[name] = Generator(_graph(entry, "decoder"), _prototypes(entry))
    learned = [*map(exact, table.get("learned", list))] if "learned" in table else None
    try:
        return ProgramSubject(source.text, networks, generators, learned, None if inline else source.file)
    except InputError as error:
        if inline and error.line:
            raise source.error(source.line(error.line), error.cause, error.remedy) from None
        raise


def _graph(table: Table, key: str) -> "Graph":
    from nesyformal.formats.onnx_import import read_onnx

    return read_onnx(table.file(key))


def _prototypes(table: Table) -> "Array":
    from nesyformal.probabilistic.data import float_array

    with table.at("prototypes"):
        return float_array("prototypes", table.get("prototypes", list))
