"""Find, fingerprint, read and write files on the board."""

import contextlib
import functools
import glob
import hashlib
import os
import re
import shutil
from typing import Any, Callable, Dict, List, Optional, Tuple

_WHOLE_BYTES = 256 * 2**20
_SAMPLES = 64


def programs(patterns: List[str], cwd: str, search_path: str) -> List[str]:
    """Find executables by bare name, path or glob. A glob gives the newest version first."""
    found = []  # type: List[Optional[str]]
    folders = [os.path.join(cwd, folder) for folder in search_path.split(":")]
    for pattern in patterns:
        path = os.path.join(cwd, pattern)
        if "/" not in pattern:
            found.append(shutil.which(pattern, path=":".join(folders)))
        elif os.path.exists(path):
            found.append(path)
        else:
            found += sorted(glob.glob(path, recursive=True), key=_version_order, reverse=True)
    return [path for path in found if path and os.path.isfile(path) and os.access(path, os.X_OK)]


def fingerprints(paths: List[str]) -> Dict[str, Any]:
    """The SHA-256, the time of change and the permissions of each path that is a readable file."""
    found = {}
    for path in paths:
        with contextlib.suppress(OSError, ValueError):
            if os.path.isfile(path) and not os.path.realpath(path).startswith(("/proc/", "/sys/")):
                status = os.stat(path)
                version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                sha256 = _digest_of_version(path, version)
                found[path] = [sha256, status.st_mtime_ns, status.st_mode & 0o777]
    return found


@functools.lru_cache(maxsize=4096)
def _digest_of_version(path: str, _version: Tuple[int, ...]) -> str:
    """Hash a file once for each version of it, as it is asked for after every attempt."""
    return digest(path)


def read(path: str, opener: Callable[[str, int], int] = os.open) -> str:
    """Return a file's text, or "" if it is missing or unreadable, as many system files are."""
    try:
        with open(path, "rb", opener=opener) as file:
            data = file.read()  # None if the read fails with EAGAIN, as an idle sensor's does.
    except OSError:
        return ""
    return (data or b"").decode(errors="replace").strip()


def write(path: str, data: bytes, mode: int = 0o644, append: bool = False) -> None:
    """Write a file so that it survives a reset."""
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    flags = os.O_WRONLY | os.O_CREAT | (os.O_APPEND if append else os.O_TRUNC)
    with open(os.open(path, flags, mode), "wb") as file:
        os.fchmod(file.fileno(), mode)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    directory = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)


def digest(path: str) -> str:
    """A file's SHA-256. A huge one is only sampled, since an SD card would take minutes."""
    size = os.path.getsize(path)
    sha256 = hashlib.sha256()
    with open(path, "rb") as file:
        if size <= _WHOLE_BYTES:
            for block in iter(lambda: file.read(2**20), b""):
                sha256.update(block)
        else:
            sha256.update(str(size).encode())
            for sample in range(_SAMPLES + 1):
                file.seek((size - 2**20) * sample // _SAMPLES)
                sha256.update(file.read(2**20))
    return sha256.hexdigest()


def _version_order(path: str) -> List[int]:
    return [int(number) for number in re.findall(r"\d+", path)]
