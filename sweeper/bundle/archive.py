"""A bundle as one zip file. A name in an archive is only looked up, and never used as a path."""

from __future__ import annotations

import errno
import re
import shutil
import stat
import time
import unicodedata
import zlib
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Iterator, Mapping
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from sweeper import durable
from sweeper.bundle.manifest import MANIFEST
from sweeper.bundle.quotes import visible
from sweeper.errors import InputError

ASK_AGAIN = "Ask its author for a new copy, made by `sweeper repro`."
MOST_FILES, MOST_BYTES = 20_000, 2 * 2**30
_LIMITS = f"{MOST_FILES:,} files and {MOST_BYTES // 2**30} GB"
_UNPACK = "If you trust it, unpack it yourself and name the directory."
_ENCRYPTED, _UTF_8 = 0x1, 0x800  # Flags of a zip entry.
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


def write_archive(path: Path, files: Mapping[str, bytes | Path], programs: set[str]) -> None:
    """Write each content, or each file's, under its name. The `programs` are executable."""
    sizes = {
        name: content.stat().st_size if isinstance(content, Path) else len(content)
        for name, content in files.items()
    }
    if len(files) > MOST_FILES or sum(sizes.values()) > MOST_BYTES:
        raise InputError(
            f"The bundle is too large for an archive, which holds at most {_LIMITS}.",
            "Give -o a directory, choose failures with --metric, or leave out --include-workload.",
        )
    durable.make_directory(path.parent)
    now = max(time.localtime()[:6], (1980, 1, 1, 0, 0, 0))  # A board's clock may be in 1970.
    with durable.replacing(path, binary=True) as file, ZipFile(file, "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(str(PurePosixPath(name)), now)
            entry.compress_type, entry.file_size = ZIP_DEFLATED, sizes[name]
            entry.external_attr = (stat.S_IFREG | (0o755 if name in programs else 0o644)) << 16
            if isinstance(content, bytes):
                archive.writestr(entry, content)
                continue
            with content.open("rb") as source, archive.open(entry, "w") as target:
                shutil.copyfileobj(source, target)


class Archive:
    """The files of a checked archive, by their paths from the folder that has the manifest."""

    def __init__(self, path: Path, opened: ZipFile) -> None:
        self._path, self._opened = path, opened
        entries = opened.infolist()
        if len(entries) > MOST_FILES or sum(entry.file_size for entry in entries) > MOST_BYTES:
            raise InputError(f"{path} holds more than an archive may: {_LIMITS}.", _UNPACK)
        self._entries: dict[PurePosixPath, ZipInfo] = {}
        for entry in entries:
            self._add(entry)
        self._top = self._folder_of_manifest()
        # zipfile reads no more than an entry declares, so one that holds more fails here too.
        with _reading(path):
            damaged = opened.testzip()
        if damaged:
            raise InputError(f"{path} is damaged, in {visible(damaged)}.", ASK_AGAIN)

    def extract(self, name: str, target: Path) -> None:
        entry = self._entries.get(self._top / _normal(name))
        if not entry:
            raise InputError(f"{self._path} lacks {visible(name)}.", ASK_AGAIN)
        with self._opened.open(entry) as source, target.open("wb") as file:
            shutil.copyfileobj(source, file)
        target.chmod(0o755 if entry.external_attr >> 16 & stat.S_IXUSR else 0o644)

    def _add(self, entry: ZipInfo) -> None:
        name = _name_of(entry)
        path, kind = _normal(name), stat.S_IFMT(entry.external_attr >> 16)
        holds = f"{self._path} holds {visible(name)}"
        if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:", name):
            raise InputError(f"{holds}, which is a path outside the bundle.", ASK_AGAIN)
        if kind not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise InputError(f"{holds}, which is a link or a special file.", ASK_AGAIN)
        if name.endswith(("/", "\\")) or kind == stat.S_IFDIR:
            return
        if path in self._entries:
            raise InputError(f"{holds} twice.", ASK_AGAIN)
        if entry.flag_bits & _ENCRYPTED:
            cause = f"{self._path} is encrypted."
            raise InputError(cause, "Unpack it with its password, and name the directory.")
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # Others have no bound on memory.
            raise InputError(f"{holds}, compressed by another method than deflate.", _UNPACK)
        if entry.header_offset < 0:
            raise InputError(f"{self._path} is damaged: its start is missing.", ASK_AGAIN)
        self._entries[path] = entry

    def _folder_of_manifest(self) -> PurePosixPath:
        """Whoever zips a folder puts that folder into the archive."""
        folders = [path.parent for path in self._entries if path.name == MANIFEST]
        if not folders:
            raise InputError(
                f"{self._path} is no bundle: it has no {MANIFEST}.",
                "Name an archive that `sweeper repro` made. If this one holds it, unpack this one.",
            )
        top = min(folders, key=lambda folder: len(folder.parts))
        if any(top not in (folder, *folder.parents) for folder in folders):
            cause = f"{self._path} holds several bundles."
            raise InputError(cause, "Unpack it, and name the directory of one.")
        return top


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with _reading(path):
        opened = ZipFile(path)
    with opened:
        yield Archive(path, opened)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError) as error:
        # Older Pythons seek to wherever a damaged entry points, even before the file's start.
        if isinstance(error, OSError) and error.errno != errno.EINVAL:
            raise
        raise InputError(
            f"{path} is no zip archive, or is damaged or cut short.",
            "Download it again, or name a directory or an archive that `sweeper repro` made.",
        ) from error


def _name_of(entry: ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so, and zipfile then reads them as cp437."""
    if not entry.flag_bits & _UTF_8:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _normal(name: str) -> PurePosixPath:
    """Windows may write backslashes, and macOS writes an accent apart from its letter."""
    return PurePosixPath(unicodedata.normalize("NFC", name.replace("\\", "/")))
