"""Writes functions of a circuit's inputs as the rules of a program."""

import re
from collections.abc import Iterable, Mapping, Sequence

from nesyformal.circuit import Circuit
from nesyformal.errors import InputError
from nesyformal.extraction.covers import Term, cover
from nesyformal.logic.formula_syntax import without_spaces
from nesyformal.logic.knowledge import Source
from nesyformal.logic.program_syntax import parse_rules
from nesyformal.logic.rules import Rule

_RESERVED = ("not", "true", "is")


def atom_names(neurons: Sequence[str]) -> dict[str, str]:
    """Each neuron's own name, if a program can spell it. Beside `a`, the atom `-a` would add a constraint."""
    opposites = {f"-{name}" for name in neurons}
    atoms = {name: name for name in neurons if _is_atom(name) and name not in opposites}
    taken = {*atoms, *(name.removeprefix("-") for name in atoms), *_RESERVED}
    for name in neurons:
        if name not in atoms:
            stem = re.sub(r"\W+", "_", "neg" * (name in opposites) + name, flags=re.ASCII).strip("_")
            stem = stem.lower() if stem.isupper() else stem[:1].lower() + stem[1:]
            atoms[name] = fresh(stem if stem[:1].isalpha() else f"n{stem}", taken)
    return atoms


def fresh(stem: str, taken: set[str]) -> str:
    name, number = stem, 1
    while name in taken:
        name = f"{stem}_{(number := number + 1)}"
    taken.add(name)
    return name


def _is_atom(name: str) -> bool:
    if re.fullmatch(r"[a-z]\w*", name, re.ASCII):
        return name not in _RESERVED
    try:
        rules = parse_rules(Source(f"{name}."))
    except InputError:
        return False
    return [rule._replace(line=None) for rule in rules] == [Rule(name)] and without_spaces(name) == name


def in_order(terms: Iterable[Term]) -> list[Term]:
    return sorted(terms, key=lambda term: (len(term), sorted((abs(each), -each) for each in term)))


def rules_for(
    circuit: Circuit, heads: Mapping[str, int], atoms: Mapping[int, str]
) -> tuple[list[Rule], list[str]]:
    """The rules, and helper atoms for any head that needs too many. A helper reads only earlier ones."""
    rules: list[Rule] = []
    helpers: dict[int, str] = {}
    taken = set(atoms.values())
    pending: list[tuple[str, int]] = []

    def rule(head: str, body: Iterable[int]) -> Rule:
        positive: list[str] = []
        negative: list[str] = []
        for literal in sorted(body, key=abs):
            if abs(literal) in atoms:
                (positive if literal > 0 else negative).append(atoms[abs(literal)])
                continue
            if literal not in helpers:
                helpers[literal] = fresh(f"helper{len(helpers) + 1}", taken)
                pending.append((helpers[literal], literal))
            positive.append(helpers[literal])
        return Rule(head, tuple(positive), tuple(negative))

    for head, literal in heads.items():
        terms = cover(circuit, literal)
        if terms is None:
            pending.append((head, literal))
        for term in in_order(terms or ()):
            rules.append(rule(head, term))
    for head, literal in pending:
        for case in [literal] if literal > 0 else [-operand for operand in circuit.operands[-literal]]:
            rules.append(rule(head, (case > 0 and circuit.operands[case]) or [case]))
    return rules, [helpers[literal] for literal in sorted(helpers, key=abs)]
