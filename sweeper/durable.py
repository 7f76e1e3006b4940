"""Every write that must survive a reset. Files made under `sudo sweeper` belong to the user."""

from __future__ import annotations

import os
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Iterator


def invoking_user() -> tuple[int, int] | None:
    """The uid and gid of whoever ran sweeper through sudo."""
    uid, gid = os.environ.get("SUDO_UID", ""), os.environ.get("SUDO_GID", "")
    return (int(uid), int(gid)) if os.geteuid() == 0 and uid.isdigit() and gid.isdigit() else None


def hand_over(path: Path) -> None:
    """Under `sudo sweeper`, give a file to the user who typed that."""
    owner = invoking_user()
    if owner:
        with suppress(PermissionError):  # FAT and some network file systems have no owners.
            os.chown(path, *owner, follow_symlinks=False)


def sync_directory(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_directory(path: Path) -> None:
    """Make a directory and any missing parents, so that they survive a reset."""
    if path.is_dir():
        return
    make_directory(path.parent)
    path.mkdir(exist_ok=True)
    hand_over(path)
    sync_directory(path.parent)


@contextmanager
def replacing(path: Path, binary: bool = False) -> Iterator[IO[Any]]:
    """Write a file that appears whole or not at all. An older one stays until then."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    text: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    try:
        with draft.open("wb") if binary else draft.open("w", **text) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        hand_over(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_directory(path.parent)


def write(path: Path, content: str | bytes) -> None:
    with replacing(path, binary=isinstance(content, bytes)) as file:
        file.write(content)


def copy(source: Path, target: Path) -> None:
    make_directory(target.parent)
    with source.open("rb") as original, replacing(target, binary=True) as duplicate:
        shutil.copyfileobj(original, duplicate)
    target.chmod(source.stat().st_mode & 0o755)


def append(path: Path, content: bytes) -> None:
    """Add to a file and sync it. After making new files, the caller syncs their directory."""
    with path.open("ab") as file:
        if file.tell() == 0:
            hand_over(path)
        file.write(content)
        file.flush()
        os.fdatasync(file.fileno())
