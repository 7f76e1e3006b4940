"""Put a bundle's files into a directory or an archive, and replace only an earlier bundle."""

from __future__ import annotations

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Mapping

from sweeper import durable
from sweeper.bundle.archive import write_archive
from sweeper.bundle.evidence import EVIDENCE_FOLDER
from sweeper.bundle.manifest import MANIFEST, WORKLOAD_FOLDER, Manifest
from sweeper.bundle.reader import read_manifest
from sweeper.errors import InputError


def is_named_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def is_archive(path: Path) -> bool:
    """The first release made a directory whatever the name, and such a one stays a directory."""
    return is_named_zip(path) and not path.is_dir()


def check_free(path: Path, manifest: Manifest) -> None:
    """Raise an InputError unless this bundle may be written there."""
    if not path.exists():
        return
    if is_archive(path):
        if not (path.is_file() and _is_replaceable_archive(path, manifest)):
            cause = f"{path} already holds something other than a bundle of this sweep."
            raise InputError(cause, "Give -o a new name.")
    elif not (path.is_dir() and _is_replaceable_directory(path, manifest)):
        if is_named_zip(path):
            cause = f"{path} is a directory, and already holds something else."
            raise InputError(cause, "Move it away, or give -o a new name.")
        cause = f"{path} already holds something else, such as a bundle of other failures."
        raise InputError(cause, "Give -o a new directory.")


def save(path: Path, files: Mapping[str, bytes | Path], programs: set[str]) -> None:
    """Write each content, or each file's, under its name. The `programs` are executable."""
    if is_archive(path):
        write_archive(path, files, programs)
        return
    _clear(path)
    for name, content in files.items():
        if isinstance(content, Path):
            durable.copy(content, path / name)
            continue
        durable.make_directory((path / name).parent)
        durable.write(path / name, content)
        if name in programs:
            (path / name).chmod(0o755)


def _is_replaceable_archive(path: Path, manifest: Manifest) -> bool:
    if not path.stat().st_size:  # As mktemp leaves it.
        return True
    with suppress(InputError):
        return read_manifest(path).sweep_id == manifest.sweep_id
    return False


def _is_replaceable_directory(path: Path, manifest: Manifest) -> bool:
    """People edit the report in a directory, so it is never replaced by one on other failures."""
    if not (path / MANIFEST).exists():
        return not any(path.iterdir())
    with suppress(InputError):
        earlier = read_manifest(path)
        had, has = _metric_sets(earlier), _metric_sets(manifest)
        keeps_all = had == has if is_named_zip(path) else had <= has
        return keeps_all and earlier.sweep_id == manifest.sweep_id
    return False


def _metric_sets(manifest: Manifest) -> set[frozenset[str]]:
    return {frozenset(failure.metrics) for failure in manifest.failures}


def _clear(directory: Path) -> None:
    for folder in (EVIDENCE_FOLDER, WORKLOAD_FOLDER):
        if (directory / folder).is_dir():
            shutil.rmtree(directory / folder)
    for way_out in directory.glob("way-out*.yaml"):
        way_out.unlink()
