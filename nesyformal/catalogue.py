"""Finds the procedure for a claim.

An area is a package `claims.<area>` with `KINDS: dict[str, Kind]` and `applies(theory, claim) -> bool`.
A kind's module there has `judge(context, claim, argument) -> Result`, and may have `validate(theory, claim)`.
Its namesake in `search.<area>` has `search(context, claim) -> argument`.
"""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from nesyformal import plugins
from nesyformal.errors import InputError, located, suggest
from nesyformal.theory import Claim, Theory


class Kind(NamedTuple):
    module: str
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


@cache
def areas() -> dict[str, ModuleType]:
    return {name.replace("-", "_"): plugins.load("claims", name, "area") for name in plugins.names("claims")}


@cache
def _offering(kind: str) -> dict[str, ModuleType]:
    return {name: area for name, area in areas().items() if kind in area.KINDS}


def procedure(theory: Theory, claim: Claim) -> tuple[str, Kind]:
    """The dotted name of the claim's module below `claims` and `search`, and its kind."""
    offering = _offering(claim.kind)
    if not offering:
        kinds = sorted({kind for area in areas().values() for kind in area.KINDS})
        raise InputError(f"unknown kind of claim {claim.kind!r}", suggest(claim.kind, kinds))
    matching = [name for name, area in offering.items() if area.applies(theory, claim)]
    if len(matching) != 1:  # two match when one takes the network and another takes the logic
        network = f"this network ({type(theory.network).__name__})" if theory.network else "no network"
        knowledge = (
            f"{theory.stated_knowledge.logic} knowledge" if theory.stated_knowledge else "no [knowledge]"
        )
        remedy = "docs/theory-files.md lists what each claim needs"
        raise InputError(f"{claim.kind!r} cannot be claimed of {network} with {knowledge}", remedy)
    kind = offering[matching[0]].KINDS[claim.kind]
    return f"{matching[0]}.{kind.module}", kind


def judge_of(theory: Theory, claim: Claim) -> ModuleType:
    return import_module(f"nesyformal.claims.{procedure(theory, claim)[0]}")


def validate(theory: Theory) -> None:
    """Raise every `InputError` that can be found without deciding anything."""
    with located(theory.path):
        if not theory.claims:
            raise InputError(
                "the theory makes no claim", 'add [[claims]] with, say, kind = "semantic-encoding"'
            )
        _ = theory.reading
    for claim in theory.claims:
        with located(theory.path, claim.line):
            _, kind = procedure(theory, claim)
            known = (*kind.required, *kind.optional)
            for option in claim.options:
                if option not in known:
                    remedy = suggest(option, (*known, "name", "expect", "counterexamples"))
                    raise InputError(f"unknown key {option!r} in the claim {claim.name!r}", remedy)
            for option in kind.required:
                if option not in claim.options:
                    raise InputError(f"the claim {claim.name!r} lacks `{option}`", "add that key")
            if check := getattr(judge_of(theory, claim), "validate", None):
                check(theory, claim)
