"""Certificates on disk: a JSON file for each claim, with its evidence in files beside it."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from nesyformal.errors import InputError, InvalidArgument, confirm
from nesyformal.formats.files import read_bytes, write_atomically
from nesyformal.obligations import Evidence
from nesyformal.theory import Theory

FORMAT_VERSION = 1
SUFFIX = ".cert.json"


@dataclass
class Proof:
    argument: Any
    evidence: Sequence[tuple[str, Evidence]]  # with its kind, in the order in which the judge requires it


class Stale(InvalidArgument):
    """An input has changed since the certificate was written."""


def relative(path: str, folder: str) -> str:
    return os.path.relpath(os.path.realpath(path), os.path.realpath(folder)).replace(os.sep, "/")


def write_certificate(path: str, theory: Theory, position: int, verdict: str, proof: Proof) -> None:
    """The JSON file goes last, so that it never names evidence that is not there."""
    folder, stem = os.path.split(path.removesuffix(SUFFIX))
    steps = []
    for number, (kind, evidence) in enumerate(proof.evidence, 1):
        files = {}
        for suffix, content in evidence.files.items():
            name = f"{stem}.{number}.{suffix}"
            write_atomically(os.path.join(folder, name), content)
            files[suffix] = {"name": name, "sha256": sha256(content).hexdigest()}
        steps.append({"kind": kind, "data": evidence.data, "files": files})
    fields = {
        "format": FORMAT_VERSION,
        "theory": _relative_link(theory.path or "", folder),
        "sha256": {_relative_link(name, folder): digest for name, digest in theory.digests.items()},
        "claim": {"position": position, "name": theory.claims[position].name},
        "verdict": verdict,
        "argument": proof.argument,
        "evidence": steps,
    }
    dump = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
    write_atomically(
        path, "{\n" + ",\n".join(f' "{key}": {dump(value)}' for key, value in fields.items()) + "\n}\n"
    )


def _relative_link(path: str, folder: str) -> str:
    """A linked file keeps its own name, since a theory's other files are found beside the link."""
    parent, name = os.path.split(path)
    return f"{relative(parent or '.', folder)}/{name}"


class Certificate:
    """Raises `InvalidArgument`, or what malformed data gives; `evidence.recheck` reports both as invalid."""

    def __init__(self, path: str):
        self.path = path
        self.folder = os.path.realpath(os.path.dirname(path))
        self.content = json.loads(read_bytes(path))
        version = self.content["format"]
        confirm(version == FORMAT_VERSION, f"it has format {version!r}, which this version cannot read")
        self.theory_path = self.resolve(self.content["theory"])
        self.position: int = self.content["claim"]["position"]
        self.name: str = self.content["claim"]["name"]
        confirm(type(self.position) is int and self.position >= 0, "it names no claim")
        self.digests = {self.resolve(name): digest for name, digest in self.content["sha256"].items()}

    def resolve(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.folder, name))

    def check_inputs(self) -> None:
        """Say which input has changed, if one has."""
        for path, digest in self.digests.items():
            try:
                _read_unchanged(path, digest, Stale)
            except InputError:
                raise Stale(f"{os.path.relpath(path)} is gone") from None

    def matches(self, theory: Theory) -> bool:
        ours = {
            self.resolve(_relative_link(name, self.folder)): digest for name, digest in theory.digests.items()
        }
        return ours == self.digests

    def proof(self) -> Proof:
        steps = []
        for step in self.content["evidence"]:
            files = {
                suffix: _read_unchanged(
                    self.resolve(os.path.basename(file["name"])), file["sha256"], InvalidArgument
                )
                for suffix, file in step["files"].items()
            }
            steps.append((step["kind"], Evidence(step["data"], files)))
        return Proof(self.content["argument"], steps)


def _read_unchanged(path: str, digest: str, failure: type[InvalidArgument]) -> bytes:
    content = read_bytes(path)
    if sha256(content).hexdigest() == digest:
        return content
    unix = content.replace(b"\r\n", b"\n")
    if digest in (sha256(unix).hexdigest(), sha256(unix.replace(b"\n", b"\r\n")).hexdigest()):
        remedy = "put `* text=auto eol=lf` in .gitattributes and check it out again"
        raise failure(f"only the line ends (CRLF or LF) of {os.path.relpath(path)} have changed; {remedy}")
    raise failure(f"{os.path.relpath(path)} has changed")
