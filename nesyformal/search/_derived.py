"""Passes a claim on a derived theory to whichever area takes it."""

from importlib import import_module
from typing import Any

from nesyformal.catalogue import procedure
from nesyformal.context import Context
from nesyformal.theory import Claim


def search_derived(context: Context, claim: Claim) -> Any:
    return import_module(f"nesyformal.search.{procedure(context.theory, claim)[0]}").search(context, claim)
