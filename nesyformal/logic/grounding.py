"""Replaces each rule by all its instances over the program's constants.

Nothing is simplified. A grounder that drops underivable instances or folds facts keeps the stable models,
but changes T_P on the interpretations that a network may start from.
"""

from collections.abc import Iterable, Iterator
from itertools import product

from nesyformal.errors import InputError
from nesyformal.logic.program_syntax import TOKEN, is_variable
from nesyformal.logic.rules import Rule

MAX_GROUND_LITERALS = 10_000_000


def ground(rules: list[Rule], other_atoms: Iterable[str], file: str | None) -> list[Rule]:
    """`other_atoms`, such as held inputs, add their constants when the rules use their predicate."""
    if not any(rule.variables for rule in rules):
        return rules
    written = [_split(atom) for atom in dict.fromkeys(atom for rule in rules for atom in _atoms(rule))]
    predicates = {(name.lstrip("-"), len(terms)) for name, terms in written}
    others = [
        (name, terms)
        for name, terms in map(_split, other_atoms)
        if (name.lstrip("-"), len(terms)) in predicates
    ]
    constants = list(
        dict.fromkeys(term for _, terms in written + others for term in terms if not is_variable(term))
    )

    size = 0
    for rule in rules:
        if rule.variables and not constants:
            cause = "the rule has variables, and there is no constant for them to stand for"
            raise InputError(cause, "add facts, or held inputs such as `bird(tweety)`", file, rule.line)
        size += len(constants) ** min(len(rule.variables), 64) * len(_atoms(rule))
        if size > MAX_GROUND_LITERALS:
            cause = (
                f"over {len(constants):,} constants, the grounding passes {MAX_GROUND_LITERALS:,} literals"
            )
            raise InputError(cause, "split the rule so that each part has fewer variables", file, rule.line)
    return [instance for rule in rules for instance in _instances(rule, constants)]


def _atoms(rule: Rule) -> list[str]:
    return [*([rule.head] if rule.head else []), *rule.positive, *rule.negative]


def _split(atom: str) -> tuple[str, list[str]]:
    """The predicate and its outermost arguments."""
    name, _, inside = atom.partition("(")
    terms = [""]
    depth = 0
    for token in TOKEN.findall(inside[:-1]):
        depth += (token == "(") - (token == ")")
        if token == "," and depth == 0:
            terms.append("")
        else:
            terms[-1] += token
    return name, list(filter(None, terms))


def _instances(rule: Rule, constants: list[str]) -> Iterator[Rule]:
    if not rule.variables:
        yield rule
        return
    slots = {variable: f"{{{position}}}" for position, variable in enumerate(rule.variables)}

    def template(atom: str) -> str:
        name, terms = _split(atom)
        filled = [slots.get(term) or term.replace("{", "{{").replace("}", "}}") for term in terms]
        return f"{name}({','.join(filled)})" if terms else name

    head = template(rule.head) if rule.head else None
    positive, negative = list(map(template, rule.positive)), list(map(template, rule.negative))
    for values in product(constants, repeat=len(slots)):
        yield Rule(
            head and head.format(*values),
            tuple([atom.format(*values) for atom in positive]),
            tuple([atom.format(*values) for atom in negative]),
            rule.line,
        )
