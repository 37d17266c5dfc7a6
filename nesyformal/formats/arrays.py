"""Named arrays in a numpy `.npz` archive, which is read without pickle."""

import io
import os
import zipfile
import zlib
from typing import Any

import numpy as np

from nesyformal.errors import InputError
from nesyformal.formats.files import MAX_FILE_BYTES, FilePath, read_bytes, write_atomically


def read_arrays(path: FilePath) -> dict[str, Any]:
    content = read_bytes(path)
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False) as archive:
            if archive.zip and sum(entry.file_size for entry in archive.zip.infolist()) > 4 * MAX_FILE_BYTES:
                raise ValueError("it unpacks to over 4 GiB")
            return {name: np.asarray(archive[name]) for name in archive.files}
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        cause = f"this is not an archive of plain arrays ({error})"
        raise InputError(
            cause, "write it with numpy.savez, from numbers or strings", os.fspath(path)
        ) from None


def write_arrays(path: FilePath, arrays: dict[str, Any]) -> None:
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    write_atomically(path, archive.getvalue())
