"""Theories back to TOML."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from nesyformal.encodings.neurons import Encoding
from nesyformal.errors import InputError
from nesyformal.exact import spelled
from nesyformal.formats.files import FilePath, write_atomically
from nesyformal.logic.formula import Formula
from nesyformal.logic.knowledge import Knowledge
from nesyformal.logic.program import Program
from nesyformal.logic.propositional import Propositional
from nesyformal.logic.rules import Rule
from nesyformal.theory import Claim, Theory

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_NOT_COMMENT = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_NOT_LITERAL = re.compile(f"'''|{_NOT_COMMENT.pattern}")


def save_theory(theory: Theory, path: FilePath, comment: str = "") -> None:
    """Write one file, with the network and the knowledge base inline, that loads as the same theory."""
    tables: dict[str, Any] = {}
    if theory.network is not None:
        tables["network"] = theory.network.to_table()
    if theory.stated_knowledge is not None:
        tables["knowledge"] = _knowledge(theory.stated_knowledge)
    if theory.encoding != Encoding():
        tables["encoding"] = _encoding(theory.encoding)
    write_atomically(path, as_toml(tables | {"claims": list(map(_claim, theory.claims))}, comment))


def _knowledge(knowledge: Knowledge) -> dict[str, Any]:
    """An atom that no sentence mentions stays in the vocabulary through one that says nothing."""
    table: dict[str, Any] = {"logic": knowledge.logic}
    if isinstance(knowledge, Program):
        used = {*knowledge.mentioned_atoms(), *knowledge.inputs}
        idle = [Rule(None, (atom,), (atom,)) for atom in knowledge.atoms if atom not in used]
        table |= {"semantics": knowledge.semantics} if knowledge.semantics != "supported" else {}
        table |= {"inputs": knowledge.inputs} if knowledge.inputs else {}
        return table | {"text": str(knowledge) + "".join(f"{rule}\n" for rule in idle)}
    if isinstance(knowledge, Propositional):
        used = {atom for sentence in knowledge.sentences for atom in sentence.formula.atoms}
        free = [Formula.atom(atom) for atom in knowledge.atoms if atom not in used]
        return table | {"text": str(knowledge) + "".join(f"{atom} | ~{atom}\n" for atom in free)}
    return table | _own_table(knowledge)


def _encoding(encoding: Any) -> dict[str, Any]:
    if type(encoding) is not Encoding:
        return _own_table(encoding)
    table = {"aggregation": encoding.aggregation, "atoms": encoding.atoms, "threshold": encoding.threshold}
    return {key: _exactly(value) for key, value in table.items() if value not in (None, {})}


def _own_table(part: Any) -> dict[str, Any]:
    if not hasattr(part, "to_table"):
        raise InputError(f"a {type(part).__name__} cannot be saved", "write its theory file by hand")
    return part.to_table()  # type: ignore[no-any-return]


def _claim(claim: Claim) -> dict[str, Any]:
    usual = vars(Claim(claim.kind))
    stated = {key: vars(claim)[key] for key in ("name", "expect", "counterexamples")}
    stated = {key: value for key, value in stated.items() if value != usual[key]}
    options = {key: _exactly(value) for key, value in claim.options.items()}
    return {"kind": claim.kind, **stated, **options}


def _exactly(value: Any) -> Any:
    """A float from Python means its binary value; one from a `to_table` is already spelt for a file."""
    if isinstance(value, Mapping):
        return {key: _exactly(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_exactly, value))
    return spelled(value) if isinstance(value, float) else value


def as_toml(tables: Mapping[str, Any], comment: str = "") -> str:
    """Top-level tables and lists of tables. A neuron takes one line, so that diffs and errors point at it."""
    blocks = ["\n".join(f"# {_NOT_COMMENT.sub('?', line)}".rstrip() for line in comment.splitlines())]
    for name, table in tables.items():
        if isinstance(table, list):
            blocks += ["\n".join([f"[[{name}]]", *_pairs(entry)]) for entry in table]
            continue
        plain = {key: value for key, value in table.items() if key != "neurons"}
        blocks += ["\n".join([f"[{name}]", *_pairs(plain)])] if plain else []
        blocks += ["\n".join([f"[{name}.neurons]", *_pairs(table["neurons"])])] if "neurons" in table else []
    return "\n\n".join(filter(None, blocks)) + "\n"


def _pairs(table: Mapping[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        if value is not None:
            yield f"{key if _BARE_KEY.fullmatch(key) else _string(key)} = {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | Formula):
        text = str(value)
        return f"'''\n{text}'''" if text.endswith("\n") and not _NOT_LITERAL.search(text) else _string(text)
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_pairs(value)) + " }" if value else "{}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_value, value)) + "]"
    if not hasattr(value, "as_integer_ratio") and not hasattr(value, "__index__"):
        raise InputError(f"a {type(value).__name__} cannot be saved here", "write its theory file by hand")
    return repr(value) if type(value) is float else json.dumps(spelled(value))


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
