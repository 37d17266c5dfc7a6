"""Logics, network types, encoders, commands and claim areas are modules that are found by name."""

import os
from functools import cache
from importlib import import_module
from types import ModuleType

from nesyformal.errors import InputError, suggest


@cache
def names(package: str) -> tuple[str, ...]:
    """The public modules of `nesyformal.<package>`, as users spell them."""
    folder = os.path.join(os.path.dirname(__file__), *package.split("."))
    stems = [entry.removesuffix(".py") for entry in os.listdir(folder)]
    return tuple(sorted(stem.replace("_", "-") for stem in stems if stem.isidentifier() and stem[0] != "_"))


def load(package: str, name: str, what: str) -> ModuleType:
    if name not in names(package):
        raise InputError(f"unknown {what} {name!r}", suggest(name, names(package)))
    return import_module(f"nesyformal.{package}.{name.replace('-', '_')}")
