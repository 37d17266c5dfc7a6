"""Where certificates go: a folder for each theory, and an index so that losing one is noticed."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from nesyformal.errors import InputError
from nesyformal.evidence.certificate import SUFFIX, relative
from nesyformal.formats.files import read_source, write_atomically
from nesyformal.theory import Theory

INDEX = "INDEX"
_OURS = re.compile(r"\d+-[\w-]*\.(cert\.json|\d+\.[a-z]\w*)")


def read_index(root: str) -> dict[str, str]:
    """Each certified theory that still exists, relative to `root`, with its folder."""
    path = os.path.join(root, INDEX)
    if not os.path.exists(path):
        return {}
    try:
        listed = json.loads(read_source(path).text).items()
        return {
            theory: folder
            for theory, folder in listed
            if os.path.isfile(os.path.join(root, theory)) and re.fullmatch(r"[\w-]+(/[\w-]+)*", folder)
        }
    except (ValueError, TypeError, AttributeError):
        raise InputError("this is not an index of certificates", "delete it and check again", path) from None


def prepare(root: str, theories: Sequence[Theory]) -> list[str]:
    """The path of each claim's certificate. The files of claims that were renamed or removed are deleted."""
    paths = []
    for theory, folder in zip(theories, _allot_folders(root, theories)):
        stems = [f"{position + 1}-{_safe(claim.name)}" for position, claim in enumerate(theory.claims)]
        _remove(folder, set(stems), keep=True)
        paths += [os.path.join(folder, stem + SUFFIX) for stem in stems]
    return paths


def _allot_folders(root: str, theories: Iterable[Theory]) -> list[str]:
    index = read_index(root)
    taken = {folder.casefold() for folder in index.values()}
    folders = []
    for theory in theories:
        if theory.path is None:
            raise InputError("a certificate must name a theory file", "save the theory, and check that file")
        parent, file = os.path.split(theory.path)
        name = f"{relative(parent or '.', root)}/{file}"
        if name not in index:
            parts = [_safe(part) for part in os.path.splitext(name)[0].split("/") if part.strip(".")]
            folder = "/".join(parts[-2:])
            while folder.casefold() in taken:
                folder += "_"
            index[name] = folder
            taken.add(folder.casefold())
        folders.append(os.path.join(root, index[name]))
    write_atomically(os.path.join(root, INDEX), json.dumps(index, indent=1, sort_keys=True) + "\n")
    return folders


def remove_certificate(path: str) -> None:
    folder, stem = os.path.split(path.removesuffix(SUFFIX))
    _remove(folder, {stem}, keep=False)


def _remove(folder: str, stems: set[str], keep: bool) -> None:
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if _OURS.fullmatch(name) and (name.split(".")[0] in stems) != keep:
            with suppress(FileNotFoundError):
                os.remove(os.path.join(folder, name))


def _safe(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name, flags=re.ASCII)[:60]
