"""What a sweep teaches later ones, kept beside its journal so that no run replays them all.

The file names the journal that it was made from, so it is never stale, and may be deleted.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Dict, FrozenSet, Iterator, Tuple

import msgspec

from sweeper import durable
from sweeper.journal.directory import SweepDirectory
from sweeper.journal.lock import is_locked
from sweeper.matrix.exchange import read_matrix_file
from sweeper.matrix.inputs import sources_of_sweep
from sweeper.matrix.sources import RAN_TO_ITS_END, Basis, Column, Source
from sweeper.matrix.sweeps import from_journal
from sweeper.model.verdict import Verdict
from sweeper.model.workaround import Workaround
from sweeper.results.sweep import Sweep
from sweeper.version import __version__

# Raise the number when a journal comes to teach something else than it did.
_MADE_BY = f"4 {__version__}"
_LARGEST_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Lesson:
    """The part of a source that the planner needs."""

    id: str
    column: Column
    is_measured: bool
    workload_digest: str
    scope_digest: str
    earliest: float  # These two differ where only its date is known.
    latest: float
    passed: FrozenSet[str]  # `ok`.
    survived: FrozenSet[str]  # Ran to its end, be that on a retry or without a value.
    froze: FrozenSet[str]  # And never passed.
    hung: FrozenSet[str]  # Froze or timed out, be it only once or only in company.
    workarounds: Dict[str, Workaround]  # By metric. None of them makes its metric safe.
    salvaged_in_vain: FrozenSet[str]

    @classmethod
    def of(cls, source: Source) -> Lesson:
        def with_status(*verdicts: Verdict) -> frozenset[str]:
            return frozenset(name for name, got in source.results.items() if got.status in verdicts)

        return cls(
            source.id,
            source.column,
            source.evidence is Basis.MEASURED,
            source.workload_digest,
            source.scope_digest,
            *source.period,
            passed=with_status(Verdict.OK),
            survived=with_status(*RAN_TO_ITS_END),
            froze=with_status(Verdict.FREEZE),
            hung=frozenset(name for name, result in source.results.items() if result.hung),
            workarounds={
                name: result.workaround
                for name, result in source.results.items()
                if result.workaround
            },
            salvaged_in_vain=frozenset(
                name for name, result in source.results.items() if result.salvaged_in_vain
            ),
        )


@dataclass(frozen=True)
class _Kept:
    made_by: str
    journal_state: str  # While this is the same, the journal need not even be read.
    journal_digest: str  # A copy of the directory has another state, and the same digest.
    lessons: Tuple[Lesson, ...]


def lessons_of_file(path: Path) -> list[Lesson]:
    return [Lesson.of(source) for source in read_matrix_file(path)]


def lessons_of_sweep(path: Path) -> tuple[Lesson, ...]:
    """Replay the journal only if nothing is kept for it, and then keep the result."""
    directory = SweepDirectory(path)
    # Both are taken before the replay, so that a journal that grows meanwhile fails to match.
    state, digest = "", ""
    with suppress(OSError):  # The replay says what is wrong with it.
        state = _state(directory.journal)
        for kept in _kept_for(directory):
            if kept.journal_state == state:
                return kept.lessons
            digest = digest or _digest(directory.journal)
            if kept.journal_digest == digest:
                return kept.lessons
        digest = digest or _digest(directory.journal)
    lessons = tuple(map(Lesson.of, sources_of_sweep(path, from_journal)))
    if digest and not is_locked(path):
        _keep(directory, _Kept(_MADE_BY, state, digest, lessons))
    return lessons


def keep_lessons(sweep: Sweep) -> None:
    """Keep the lessons of a sweep that is open already, so that nobody replays its journal."""
    journal = sweep.directory.journal
    if sweep.history.setup:
        lessons = (Lesson.of(from_journal(sweep)),)
        with suppress(OSError):
            _keep(sweep.directory, _Kept(_MADE_BY, _state(journal), _digest(journal), lessons))


def _state(journal: Path) -> str:
    found = journal.stat()
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"


def _digest(journal: Path) -> str:
    return hashlib.sha256(journal.read_bytes()).hexdigest()


def _places(directory: SweepDirectory) -> Iterator[Path]:
    """Give the file beside the journal, then one in the user's cache for a read-only sweep."""
    yield directory.lessons
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if os.path.isabs(cache):
        name = hashlib.sha256(os.fsencode(directory.path.resolve())).hexdigest()[:32]
        yield Path(cache, "sweeper", "lessons", f"{name}.json")


def _kept_for(directory: SweepDirectory) -> Iterator[_Kept]:
    for path in _places(directory):
        try:
            with path.open("rb") as file:
                size = min(os.fstat(file.fileno()).st_size, _LARGEST_BYTES)
                kept = msgspec.json.decode(file.read(size), type=_Kept)
        except (OSError, ValueError, RecursionError, msgspec.DecodeError):
            continue
        if kept.made_by == _MADE_BY:
            yield kept


def _keep(directory: SweepDirectory, kept: _Kept) -> None:
    """Write without a sync, which is slow for hundreds of sweeps. Readers skip a torn file."""
    for path in _places(directory):
        with suppress(OSError, UnicodeError):
            content = msgspec.json.encode(kept, order="deterministic")
            durable.make_directory(path.parent)
            path.unlink(missing_ok=True)  # In someone else's sweep, it may be a link.
            with path.open("xb") as file:
                file.write(content)
            durable.hand_over(path)
            return
