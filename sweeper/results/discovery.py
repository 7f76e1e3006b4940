"""Find and open the sweeps among the paths that a user names."""

from __future__ import annotations

import math
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Iterable, Iterator

from sweeper import durable
from sweeper.errors import InputError
from sweeper.journal.directory import LOGS, SweepDirectory, later_than
from sweeper.journal.history import History
from sweeper.journal.journal import read_history
from sweeper.results.imported import ImportedSweep
from sweeper.results.sweep import Sweep

_RECORD_TIME = re.compile(rb'\n\{"seq": ?\d+, ?"time": ?(\d{1,12}(?:\.\d+)?),')
_TAIL_BYTES = 4096


def open_sweep(path: Path, history: History | None = None) -> Sweep:
    history = history or read_history(path)
    return ImportedSweep(path, history) if history.imported else Sweep(path, history)


def sweep_directories(folder: Path) -> Iterator[Path]:
    """The folder itself if it is a sweep, or else every sweep below it."""
    seen: set[str] = set()  # Links are followed, and one may lead back up.
    for directory, children, files in os.walk(folder, followlinks=True):
        if os.path.realpath(directory) in seen:
            children.clear()
        elif SweepDirectory(Path(directory)).journal.name in files:
            children.clear()
            yield Path(directory)
        else:
            children[:] = sorted(name for name in children if not name.startswith("."))
        seen.add(os.path.realpath(directory))


def latest_sweep() -> Path:
    originals = list(_originals_in(LOGS))
    if not originals:
        raise InputError(f"There is no sweep under {LOGS}/.", "Name its directory.")
    return max(originals, key=_last_worked_on)


def mark_as_latest(path: Path) -> None:
    """Make this the latest sweep from now on, even if the clock has jumped back."""
    folders = [LOGS]
    if path.parent.name == LOGS.name and path.parent.resolve() != LOGS.resolve():
        folders.append(path.parent)  # It is being resumed from some other directory.
    with suppress(OSError):  # A disk's trouble is for the journal to report.
        times = [_last_worked_on(each) for folder in folders for each in _originals_in(folder)]
        durable.write(SweepDirectory(path).last_run, f"{later_than(times, time.time())}\n")


def open_sweeps(paths: Iterable[Path]) -> list[Sweep]:
    """Each sweep in or below these directories once, the oldest first."""
    by_id: dict[str, Sweep] = {}
    for path in paths:
        for sweep in map(open_sweep, _directories_in(path)):
            other = by_id.get(sweep.history.sweep_id)
            by_id[sweep.history.sweep_id] = _more_complete(other, sweep) if other else sweep
    return sorted(by_id.values(), key=lambda each: (each.history.created_at, each.history.sweep_id))


def unfinished_warnings(sweeps: Iterable[Sweep]) -> list[str]:
    """Give a warning for each sweep that has not finished."""
    return [
        f"The sweep in {sweep.directory} has not finished, so this has only its results so far."
        for sweep in sweeps
        if not sweep.history.is_finished
    ]


def _originals_in(folder: Path) -> Iterator[Path]:
    return (path for path in sweep_directories(folder) if not _is_a_merged_copy(path))


def _last_worked_on(path: Path) -> float:
    """Tell when a sweep last ran: by its mark and its last record, or else by its file's age.

    A copy keeps the first two, but not the age.
    """
    directory = SweepDirectory(path)
    with suppress(OSError, ValueError):
        if math.isfinite(marked := float(directory.last_run.read_bytes())):
            with directory.journal.open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
                return max([marked, *map(float, _RECORD_TIME.findall(file.read())[-1:])])
    with suppress(OSError):
        return directory.journal.stat().st_mtime
    return 0.0


def _directories_in(path: Path) -> list[Path]:
    found = list(sweep_directories(path))
    if found:
        return found
    if path.is_file():
        raise InputError(f"{path} is a file.", "Name a sweep directory, or `sweeper import` a log.")
    raise InputError(
        f"{path} holds no sweep." if path.exists() else f"{path} does not exist.",
        "Name a directory that `sweeper run`, `sweeper import` or `sweeper merge` made.",
    )


def _more_complete(one: Sweep, other: Sweep) -> Sweep:
    """Of two copies of a sweep, the one that has all of the other's results."""
    first, second = (_whole_records(sweep) for sweep in (one, other))
    if first == second:
        return min(one, other, key=lambda sweep: len(sweep.lost_attempts))
    if first.startswith(second) or second.startswith(first):
        return one if len(first) > len(second) else other
    raise InputError(
        f"{one.directory} and {other.directory} are copies of one sweep that went on differently, "
        "so their attempts share numbers.",
        "Leave one of them out.",
    )


def _whole_records(sweep: Sweep) -> bytes:
    return sweep.directory.journal.read_bytes().rpartition(b"\n")[0]


def _is_a_merged_copy(path: Path) -> bool:
    return path.parent == SweepDirectory(path.parent.parent).merged_sweeps
