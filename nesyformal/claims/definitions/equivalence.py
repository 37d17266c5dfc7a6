"""Definition 3.2(3) up to a size: each knowledge base has an encoding in the class, and each network is one.

It is read with I_NAT, and with the paper's own wording of a semantic encoding: M_N is not empty, and M_L is
the least intersection of model sets that holds it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce
from itertools import product
from operator import and_
from typing import Any

from nesyformal.claims.definitions.classes import ATOMS, LANGUAGES, NetworkClass, knowledge_bases, members
from nesyformal.context import Context
from nesyformal.encodings.neurons import Encoding
from nesyformal.errors import InputError, confirm, suggest
from nesyformal.logic.program import Program
from nesyformal.logic.propositional import Propositional
from nesyformal.networks.network import Network
from nesyformal.results import Counterexample, Result, all_of
from nesyformal.theory import Claim, Theory


def validate(theory: Theory, claim: Claim) -> None:
    check_options(theory, claim.options, claim.options["atoms"])


def check_options(theory: Theory, options: Mapping[str, Any], atoms: int) -> None:
    if options["language"] not in LANGUAGES:
        raise InputError(
            f"unknown language {options['language']!r}", suggest(str(options["language"]), LANGUAGES)
        )
    if type(options.get("satisfiable", False)) is not bool:
        raise InputError(f"satisfiable is {options['satisfiable']}", "write true or false")
    if not isinstance(theory.encoding, Encoding):
        raise InputError("classes are compared under I_NAT", "use the default encoding")
    NetworkClass(options, atoms)


def judge(context: Context, claim: Claim, argument: Mapping[str, Any]) -> Result:
    return compare(context.theory, claim.options, range(1, claim.options["atoms"] + 1))


def model_sets(options: Mapping[str, Any], atoms: int) -> dict[int, str]:
    found = knowledge_bases(options["language"], atoms)
    return {mask: text for mask, text in found.items() if mask or not options.get("satisfiable")}


def compare(theory: Theory, options: Mapping[str, Any], sizes: Iterable[int]) -> Result:
    lacking = idle = None
    for atoms in sizes:
        networks, language = NetworkClass(options, atoms), model_sets(options, atoms)
        encoded = set()
        for reached, network in networks.limit_sets().items():
            confirm(_visible_limit_set(network, atoms) == reached, "a network's limit set does not replay")
            believed = reached if theory.encoding.aggregation == "union" or reached.bit_count() == 1 else 0
            closure = reduce(and_, [mask for mask in language if mask & believed == believed], -1)
            if believed and closure in language:
                encoded.add(closure)
            elif idle is None:
                why = f"its M_N is {_shown(believed, atoms)}, which encodes no knowledge base"
                idle = Counterexample(broken=[why], details={"network": network.to_table()["neurons"]})
        for mask in sorted(language.keys() - encoded, key=int.bit_count)[: lacking is None]:
            lacking = _unencoded(options["language"], language[mask], mask, atoms)
    parts = [
        Result("refuted", shown.broken[0], shown, claim=name)
        if shown
        else Result("proved", "it holds", claim=name)
        for name, shown in (
            ("each knowledge base has an encoding", lacking),
            ("each network is an encoding", idle),
        )
    ]
    result = all_of(parts, f"the {options['language']} language and the class are semantically equivalent")
    assumptions = ["only satisfiable knowledge bases"] if options.get("satisfiable") else []
    size = "1 atom" if atoms == 1 else f"{'up to ' * (sizes != [atoms])}{atoms} atoms"
    return replace(result, bound=f"{size}; {networks}", assumptions=assumptions)


def interpretation_at(row: int, names: Iterable[str]) -> dict[str, bool]:
    return {name: bool(row >> k & 1) for k, name in enumerate(names)}


def _unencoded(language: str, text: str, mask: int, atoms: int) -> Counterexample:
    names = ATOMS[:atoms]
    knowledge = Propositional(text) if language == "propositional" else Program(text, atoms=names)
    models = [row for row in range(2**atoms) if knowledge.is_model(interpretation_at(row, names))]
    confirm(models == members(mask), "a knowledge base does not have its stated models")
    why = f"no network of the class encodes `{text}`, whose models over {', '.join(names)} are {_shown(mask, atoms)}"
    return Counterexample(broken=[why], details={"knowledge": text})


def _visible_limit_set(network: Network, atoms: int) -> int:
    states: set[Any] = set(product((0, 1), repeat=len(network.names)))
    while (image := set(map(network.update, states))) != states:
        states = image
    return sum({1 << sum(state[k] << k for k in range(atoms)) for state in states})


def _shown(mask: int, atoms: int) -> str:
    rows = (format(row, f"0{atoms}b")[::-1] for row in members(mask))
    return "{" + ", ".join(rows) + "}"
