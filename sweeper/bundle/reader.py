"""Open a bundle that a stranger made, or that was repacked or damaged on its way."""

from __future__ import annotations

import os
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Iterator, NamedTuple

from sweeper.bundle.archive import ASK_AGAIN, open_archive
from sweeper.bundle.manifest import MANIFEST, WORKLOAD_FOLDER, Manifest
from sweeper.bundle.quotes import visible
from sweeper.bundle.validation import parse_manifest
from sweeper.bundle.workload import sha256_of
from sweeper.errors import InputError
from sweeper.text.files import read_text

_LARGEST_TEXT_MB = 16


class Bundle(NamedTuple):
    manifest: Manifest
    files: dict[str, Path]  # The included ones, by name. They last while the bundle is open.


@contextmanager
def open_bundle(path: Path) -> Iterator[Bundle]:
    """Check a directory or an archive. Of its files, only those in the manifest are taken."""
    with _opened(path) as source:
        manifest = source.manifest()
        workload = manifest.workload
        files = {
            name: source.checked_file(f"{WORKLOAD_FOLDER}/{name}", workload.sha256[name])
            for name in workload.included
        }
        yield Bundle(manifest, files)


def read_manifest(path: Path) -> Manifest:
    """Read only the manifest of a directory or an archive."""
    with _opened(path) as source:
        return source.manifest()


class _Source:
    """Gives a bundle's files as plain files on this machine."""

    def __init__(self, path: Path, resources: ExitStack) -> None:
        self._resources = resources
        self._scratch: Path | None = None
        self._numbers = count()
        self._archive = resources.enter_context(open_archive(path)) if path.is_file() else None
        self._path = path if self._archive else _folder_of_manifest(path)

    def manifest(self) -> Manifest:
        file, path = self._file(MANIFEST), self._path / MANIFEST
        if file.stat().st_size > _LARGEST_TEXT_MB * 2**20:
            raise InputError(f"{path} is over {_LARGEST_TEXT_MB} MB.", ASK_AGAIN)
        return parse_manifest(read_text(file, "bundle manifest", _LARGEST_TEXT_MB), path)

    def checked_file(self, name: str, digest: str) -> Path:
        """A script that was given Windows line ends on its way gets its own back."""
        file = self._file(name)
        if sha256_of(file) == digest:
            return file
        if file.stat().st_size <= _LARGEST_TEXT_MB * 2**20:
            mended = self._new_file()
            mended.write_bytes(file.read_bytes().replace(b"\r\n", b"\n"))
            mended.chmod(file.stat().st_mode & 0o755)
            if sha256_of(mended) == digest:
                return mended
        cause = f"{visible(str(self._path / name))} does not have the hash that its manifest gives."
        raise InputError(cause, ASK_AGAIN)

    def _file(self, name: str) -> Path:
        if self._archive:
            extracted = self._new_file()
            self._archive.extract(name, extracted)
            return extracted
        # A link could lead out of the bundle, and a pipe would never end.
        path = self._path / name
        if not path.is_file() or path.resolve() != self._path.resolve() / name:
            cause = f"{visible(str(path))} is missing, or is a link or a special file."
            raise InputError(cause, ASK_AGAIN)
        return path

    def _new_file(self) -> Path:
        if not self._scratch:
            self._scratch = Path(self._resources.enter_context(TemporaryDirectory("-sweeper")))
        return self._scratch / str(next(self._numbers))


@contextmanager
def _opened(path: Path) -> Iterator[_Source]:
    with ExitStack() as resources:
        yield _Source(path, resources)


def _folder_of_manifest(directory: Path) -> Path:
    """Unpacking an archive may put the bundle's folder within another one."""
    fix = "Name a directory or a .zip file that `sweeper repro` made."
    if not directory.is_dir():
        raise InputError(f"There is no bundle at {directory}.", fix)
    if os.path.lexists(directory / MANIFEST):
        return directory
    inner = [path.parent for path in directory.glob(f"*/{MANIFEST}")]
    others = [
        path
        for path in directory.iterdir()
        if path not in inner and path.name != "__MACOSX" and not path.name.startswith(".")
    ]
    if len(inner) != 1 or others:
        raise InputError(f"{directory} is no bundle: it has no {MANIFEST}.", fix)
    return inner[0]
