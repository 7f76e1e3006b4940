"""Where new results go: never over old ones, and whole or not at all."""

from __future__ import annotations

import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterable, Iterator

from sweeper import durable
from sweeper.errors import InputError
from sweeper.journal.journal import JOURNAL
from sweeper.results.dataset import DATASET, STAMP, VERDICTS
from sweeper.results.discovery import MERGED

_TAKEN = (JOURNAL, MERGED, "attempts", DATASET, VERDICTS, "report.html")


@contextmanager
def drafting(directory: Path) -> Iterator[Path]:
    """Give a hidden directory to fill. What it holds moves into place unless an error is raised."""
    _refuse_to_replace(directory, _TAKEN)
    nearest = next(path for path in (directory, *directory.absolute().parents) if path.exists())
    try:
        draft = Path(tempfile.mkdtemp(prefix=".sweeper-draft-", dir=nearest))
    except OSError as error:
        raise InputError(
            f"Cannot make the directory {directory}: {error.strerror}.", "Give another --out."
        ) from error
    try:
        yield draft
        _refuse_to_replace(directory, [*_TAKEN, *(path.name for path in draft.iterdir())])
        durable.make_directory(directory)
        # The journal is what makes it a sweep, so that comes last.
        for path in sorted(draft.iterdir(), key=lambda path: path.name == JOURNAL):
            path.rename(directory / path.name)
        durable.sync_directory(directory)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _refuse_to_replace(directory: Path, names: Iterable[str]) -> None:
    for name in names:
        if name != STAMP and (directory / name).exists():
            raise InputError(f"{directory} already holds results ({name}).", "Give another --out.")


def is_part_of_results(path: Path, directories: Iterable[Path]) -> bool:
    real = path.resolve()
    owned = {(directory / name).resolve() for directory in directories for name in _TAKEN}
    return real.name == JOURNAL or not owned.isdisjoint([real, *real.parents])
