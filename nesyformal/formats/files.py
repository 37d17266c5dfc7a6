"""All reading and writing of users' files, so that a certificate knows what its theory was made from."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from hashlib import sha256

from nesyformal.errors import InputError
from nesyformal.logic.knowledge import Source

FilePath = str | os.PathLike[str]

MAX_FILE_BYTES = 2**30

_digests: ContextVar[dict[str, str] | None] = ContextVar("digests", default=None)


@contextmanager
def recording() -> Iterator[dict[str, str]]:
    """Collects the SHA-256 of each file that is read in the block, by absolute path."""
    digests: dict[str, str] = {}
    token = _digests.set(digests)
    try:
        yield digests
    finally:
        _digests.reset(token)


def read_bytes(path: FilePath) -> bytes:
    name = os.fspath(path)
    if not os.path.isfile(name):
        cause = "this is not a regular file" if os.path.exists(name) else "there is no such file"
        raise InputError(cause, "check the path; one in a theory file is relative to that file", name)
    try:
        if os.path.getsize(name) > MAX_FILE_BYTES:
            raise InputError("the file is over the limit of 1 GiB", "split the theory", name)
        with open(name, "rb") as stream:
            content = stream.read()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", "check its permissions", name) from None
    if (digests := _digests.get()) is not None:
        digests[os.path.abspath(name)] = sha256(content).hexdigest()
    return content


def read_source(path: FilePath) -> Source:
    content = read_bytes(path)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError("the file is not UTF-8 text", "save it as UTF-8", os.fspath(path), line) from None
    return Source(text.replace("\r\n", "\n").replace("\r", "\n"), os.fspath(path))


def write_atomically(path: FilePath, content: str | bytes) -> None:
    """A reader sees the old file or the whole new one."""
    name = os.fspath(path)
    target = os.path.realpath(name)
    # A device or pipe, such as /dev/stdout, is written to and not replaced.
    direct = os.path.exists(name) and not os.path.isfile(name)
    partial = name if direct else f"{target}.{os.getpid()}.partial"
    try:
        os.makedirs(os.path.dirname(partial), exist_ok=True)
        with open(partial, "wb") as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
        if not direct:
            os.replace(partial, target)
    except OSError as error:
        if not direct:
            with suppress(OSError):
                os.remove(partial)
        raise InputError(f"cannot write it: {error.strerror}", "choose another path", name) from None
