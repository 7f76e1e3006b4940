"""Where new results go: never over old ones, and whole or not at all."""

from __future__ import annotations

import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterable, Iterator

from sweeper import durable
from sweeper.errors import InputError
from sweeper.journal.directory import SweepDirectory


@contextmanager
def drafting(directory: Path) -> Iterator[Path]:
    """Give a hidden directory to fill. What it holds moves into place unless an error is raised."""
    target = SweepDirectory(directory)
    _refuse_to_replace(target, target.results)
    nearest = next(path for path in (directory, *directory.absolute().parents) if path.exists())
    try:
        draft = Path(tempfile.mkdtemp(prefix=".sweeper-draft-", dir=nearest))
    except OSError as error:
        raise InputError(
            f"Cannot make the directory {directory}: {error.strerror}.", "Give another --out."
        ) from error
    try:
        yield draft
        drafted = [directory / path.name for path in draft.iterdir()]
        _refuse_to_replace(target, [*target.results, *drafted])
        durable.make_directory(directory)
        # The journal is what makes it a sweep, so that comes last.
        for path in sorted(draft.iterdir(), key=lambda path: path.name == target.journal.name):
            path.rename(directory / path.name)
        durable.sync_directory(directory)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _refuse_to_replace(target: SweepDirectory, paths: Iterable[Path]) -> None:
    for path in paths:
        if path != target.tables_stamp and path.exists():
            raise InputError(
                f"{target} already holds results ({path.name}).", "Give another --out."
            )


def is_part_of_results(path: Path, directories: Iterable[SweepDirectory]) -> bool:
    real = path.resolve()
    owned = {each.resolve() for directory in directories for each in directory.results}
    is_a_journal = real == SweepDirectory(real.parent).journal
    return is_a_journal or not owned.isdisjoint([real, *real.parents])
