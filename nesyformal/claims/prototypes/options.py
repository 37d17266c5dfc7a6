"""The keys that several of these claims take."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from nesyformal.errors import InputError
from nesyformal.exact import exact
from nesyformal.formats.table import Table
from nesyformal.probabilistic.bindings import Bindings
from nesyformal.probabilistic.grounding import parse_query
from nesyformal.probabilistic.subject import ProgramSubject
from nesyformal.probabilistic.terms import variable_names
from nesyformal.theory import Claim, Theory


def subject_of(theory: Theory) -> ProgramSubject:
    assert isinstance(theory.network, ProgramSubject)
    if theory.stated_knowledge is not None:
        raise InputError("the program is already the knowledge of these claims", "remove [knowledge]")
    return theory.network


def query_of(claim: Claim, bindings: Bindings) -> Any:
    if not isinstance(text := claim.options["query"], str):
        raise InputError("`query` is not text", "put it in quotes")
    query = parse_query(text)
    bindings.require_variables(variable_names(query))
    return query


def distance(claim: Claim, key: str) -> Fraction:
    value = exact(claim.options.get(key, 0))
    if not 0 <= value < 10**30:
        raise InputError(f"`{key}` is negative or too large", "give a distance of at least 0")
    return value


def in_float32(claim: Claim) -> bool:
    """Whether a proof must cover every float32 run of the networks, as well as their real-number reading."""
    if (arithmetic := claim.options.get("arithmetic", "float32")) not in ("float32", "real"):
        raise InputError(f"unknown arithmetic {arithmetic!r}", 'write "float32" or "real"')
    return bool(arithmetic == "float32")


def read_archives(table: Table, keys: Iterable[str]) -> dict[str, Any]:
    """In a theory file, these keys may name an `.npz` archive, which has an array for each variable."""
    named = [key for key in keys if isinstance(table.entries.get(key), str)]
    if not named:
        return {}
    from nesyformal.formats.arrays import read_arrays

    return {key: read_arrays(table.file(key)) for key in named}
