"""Keep bytes out of memory, in files without names that vanish with their last reader."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
import weakref
from contextlib import suppress
from typing import Any, NamedTuple

_FILE_BYTES = 32 * 2**20  # A file's space comes back only once nothing in it is needed.
_LEAST_FREE_BYTES = 8 * _FILE_BYTES
_SMALL_BYTES = 1024

_lock = threading.Lock()
_latest: weakref.ref[_File] | None = None


class _File:
    def __init__(self, folder: str) -> None:
        file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        self.descriptor = file.fileno()
        self.size = 0
        self.writer = os.getpid()  # A child of a fork would write over its parent's bytes.


class DiskBytes(NamedTuple):
    """Bytes that lie in a scratch file. `bytes()` reads them back."""

    file: _File
    offset: int
    size: int

    def __bytes__(self) -> bytes:
        return os.pread(self.file.descriptor, self.size, self.offset)

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (bytes(self),)


def store(data: bytes) -> DiskBytes | bytes:
    """Move bytes to a scratch file.

    Return them as they are if they are few, or no disk has room.
    """
    if len(data) > _SMALL_BYTES:
        with _lock, suppress(OSError):
            file = _file_with_room()
            if file and os.pwrite(file.descriptor, data, file.size) == len(data):
                file.size += len(data)
                return DiskBytes(file, file.size - len(data), len(data))
    return data


def roomy_folder() -> str | None:
    """A folder for temporary files. /tmp comes last, because it is often made of memory."""
    for folder in (os.environ.get("TMPDIR", ""), "/var/tmp", "/tmp"):
        can_write = os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)
        if can_write and shutil.disk_usage(folder).free > _LEAST_FREE_BYTES:
            return folder
    return None


def _file_with_room() -> _File | None:
    global _latest
    file = _latest() if _latest else None
    if file and file.size < _FILE_BYTES and file.writer == os.getpid():
        return file
    folder = roomy_folder()
    if not folder:
        return None
    file = _File(folder)
    _latest = weakref.ref(file)
    return file
