"""Find sweep directories among the paths that a user names."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterator

from sweeper.errors import InputError
from sweeper.journal.journal import JOURNAL

LOGS = Path("logs")
MERGED = "merged-sweeps"  # Where a merged directory keeps a copy of each of its sweeps.


def sweep_directories(folder: Path) -> Iterator[Path]:
    """The folder itself if it is a sweep, or else every sweep below it."""
    seen: set[str] = set()  # Links are followed, and one may lead back up.
    for directory, children, files in os.walk(folder, followlinks=True):
        is_new = os.path.realpath(directory) not in seen
        seen.add(os.path.realpath(directory))
        goes_deeper = is_new and JOURNAL not in files
        children[:] = sorted(c for c in children if c[0] != ".") if goes_deeper else []
        if is_new and JOURNAL in files:
            yield Path(directory)


def latest_sweep() -> Path:
    found = [directory for directory in sweep_directories(LOGS) if directory.parent.name != MERGED]
    if not found:
        raise InputError(f"There is no sweep under {LOGS}/.", "Name its directory.")
    return max(found, key=lambda directory: (directory / JOURNAL).stat().st_mtime)
