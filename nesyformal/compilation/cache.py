"""Compiled circuits on disk. A cache that is missing, damaged or read-only costs time and nothing else."""

import json
import os
import zlib
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from nesyformal.compilation.flat import FlatCircuit
from nesyformal.errors import InputError
from nesyformal.formats.files import write_atomically

_FORMAT = 1
_MOST_BYTES = 2**30


def path_for(*problem: object) -> Path:
    from platformdirs import user_cache_dir

    folder = os.environ.get("NESYFORMAL_CACHE") or user_cache_dir("nesyformal")
    return Path(folder, sha256(json.dumps([_FORMAT, *problem]).encode()).hexdigest() + ".circuit")


def load(path: Path) -> FlatCircuit | None:
    try:
        return FlatCircuit.from_json(json.loads(zlib.decompress(path.read_bytes())))
    except (OSError, ValueError, zlib.error):
        return None


def store(path: Path, circuit: FlatCircuit) -> None:
    with suppress(InputError, OSError):
        write_atomically(path, zlib.compress(json.dumps(circuit.to_json()).encode(), 1))
        room = _MOST_BYTES
        for entry in sorted(path.parent.glob("?" * 64 + ".circuit"), key=os.path.getmtime, reverse=True):
            room -= entry.stat().st_size
            if room < 0:
                entry.unlink()
