"""Boolean networks in BoolNet's text format."""

import re
from collections.abc import Collection

from nesyformal.errors import InputError, suggest
from nesyformal.logic.formula import Formula
from nesyformal.logic.formula_syntax import is_blank, parse_formula
from nesyformal.logic.knowledge import Source
from nesyformal.networks.network import Network
from nesyformal.networks.neuron import Neuron

_HEADER = re.compile(r"\s*targets?\s*,\s*(factors?|functions?)\s*(#.*)?", re.IGNORECASE)


def read_bnet(source: Source, steps: int = 1, hidden: Collection[str] = ()) -> Network:
    rules: dict[str, tuple[Formula, int]] = {}
    for line, text in source.lines():
        if is_blank(text) or (not rules and _HEADER.fullmatch(text)):
            continue
        try:
            name, formula = _rule(text)
        except InputError as error:
            raise source.error(line, error.cause, error.remedy) from None
        if name in rules:
            raise source.error(
                line, f"{name!r} already has a rule on line {rules[name][1]}", "join the two with |"
            )
        rules[name] = formula, line
    if not rules:
        raise source.error(1, "the file holds no rule", "write `name, formula` on each line")
    neurons = {name: Neuron(formula=formula) for name, (formula, _) in rules.items()}
    for formula, _ in rules.values():
        neurons |= {name: Neuron(held=True) for name in formula.atoms if name not in neurons}
    for name in hidden:
        if name not in neurons:
            raise InputError(f"there is no variable {name!r} to hide", suggest(name, neurons))
        neurons[name].hidden = True
    return Network(neurons, steps)


def _rule(text: str) -> tuple[str, Formula]:
    target, comma, factors = text.partition(",")
    if not comma:
        raise InputError("the line has no comma", "write `name, formula`")
    (kind, name), *rest = parse_formula(target).nodes
    if kind != "atom" or rest:
        raise InputError(f"{target.strip()!r} cannot name a variable", "write `name, formula`")
    if "," in factors.partition("#")[0]:
        raise InputError(
            "the line has a second comma", "probabilities and functions such as maj() are not read"
        )
    formula = parse_formula(factors)
    for atom in formula.atoms:
        if "(" in atom:
            raise InputError(f"{atom!r} is a function or a delay", "write the rule with ! & | alone")
    return name, formula
