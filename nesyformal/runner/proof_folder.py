"""Where certificates go: a folder for each theory, and an index so that losing one is noticed."""

import json
import os
import re
from collections.abc import Iterable

from nesyformal.errors import InputError
from nesyformal.evidence.certificate import SUFFIX, relative
from nesyformal.formats.files import read_source, write_atomically
from nesyformal.theory import Theory

INDEX = "INDEX"
_OURS = re.compile(r"\d+-[\w-]*\.(cert\.json|\d+\.\w+)")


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


def allot_folders(root: str, theories: Iterable[Theory]) -> list[str]:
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


def certificate_path(folder: str, theory: Theory, position: int) -> str:
    return os.path.join(folder, f"{position + 1}-{_safe(theory.claims[position].name)}{SUFFIX}")


def remove_leftovers(folder: str, theory: Theory) -> None:
    """The files of claims that have been renamed or removed."""
    stems = {
        os.path.basename(certificate_path(folder, theory, p)).split(".")[0] for p in range(len(theory.claims))
    }
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if _OURS.fullmatch(name) and name.split(".")[0] not in stems:
            os.remove(os.path.join(folder, name))


def remove_certificate(path: str) -> None:
    folder, stem = os.path.split(path.removesuffix(SUFFIX))
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if _OURS.fullmatch(name) and name.split(".")[0] == stem:
            os.remove(os.path.join(folder, name))


def _safe(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name, flags=re.ASCII)[:60]
