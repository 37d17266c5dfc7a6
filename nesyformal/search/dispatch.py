"""Finds the search for a claim, in whichever area takes it."""

from importlib import import_module
from types import ModuleType
from typing import Any

from nesyformal.catalogue import procedure
from nesyformal.context import Context
from nesyformal.theory import Claim, Theory


def search_of(theory: Theory, claim: Claim) -> ModuleType:
    return import_module(f"nesyformal.search.{procedure(theory, claim)[0]}")


def search_derived(context: Context, claim: Claim) -> Any:
    """For a claim on a theory that another claim has derived."""
    return search_of(context.theory, claim).search(context, claim)
