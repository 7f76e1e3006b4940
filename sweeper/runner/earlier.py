"""What earlier sweeps tell the planner about the sweep that is about to start."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path
from typing import Callable, Iterable, Iterator, Sequence

from sweeper.data.hazards import is_instrumented
from sweeper.errors import InputError
from sweeper.journal.directory import later_than
from sweeper.matrix.inputs import found_in, ignore
from sweeper.matrix.lessons import Lesson, lessons_of_file, lessons_of_sweep
from sweeper.matrix.sweeps import column_of
from sweeper.model.setup import Setup
from sweeper.model.workaround import Workaround
from sweeper.planning.selection import Earlier


def what_is_known(
    setup: Setup,
    named: Sequence[Path],
    unnamed: Sequence[Path],
    own_id: str,
    now: Callable[[], float] = time.time,
) -> Earlier:
    """Learn from paths that the user `named`, which must be sound, and from `unnamed` folders."""
    return learn_from(lessons_in(named, unnamed), setup, own_id, now)


def learn_from(
    lessons: Iterable[tuple[Path, Lesson]],
    setup: Setup,
    own_id: str = "",
    now: Callable[[], float] = time.time,
) -> Earlier:
    column, digests = column_of(setup), (setup.workload_digest, setup.scope_digest)
    alike: list[tuple[Path, Lesson]] = []
    passed: set[str] = set()
    passed_otherwise: set[str] = set()
    hung: set[str] = set()
    times: list[float] = []
    with_workarounds: list[Lesson] = []
    for path, lesson in lessons:
        # A simulated board has a name of its own, so its results stay with it.
        if lesson.id == own_id or lesson.column.board != column.board:
            continue
        times.append(lesson.latest)
        hung |= lesson.hung
        if lesson.workarounds:
            with_workarounds.append(lesson)
        if not lesson.is_measured or lesson.column != column:
            continue
        if (lesson.workload_digest, lesson.scope_digest) == digests:
            alike.append((path, lesson))
            passed |= lesson.passed
        else:
            passed_otherwise |= lesson.passed
    passed.update(metric for metric in passed_otherwise if not is_instrumented(metric))
    froze = _standing_freezes(alike)
    in_vain = _salvaged_in_vain([lesson for _, lesson in alike], with_workarounds)
    workarounds: dict[str, Workaround] = {}
    # The latest sweep of this very workload has the last word.
    with_workarounds.sort(key=lambda each: (each.workload_digest == digests[0], each.latest))
    for lesson in with_workarounds:
        workarounds.update(lesson.workarounds)
    return Earlier(
        proven=passed - hung,
        froze=froze,
        suspects=hung - set(froze),
        as_of=later_than(times, now()),
        workarounds={metric: way for metric, way in workarounds.items() if metric not in in_vain},
        salvaged_in_vain=in_vain,
    )


def _salvaged_in_vain(
    alike: Sequence[Lesson], with_workarounds: Sequence[Lesson]
) -> frozenset[str]:
    """The metrics that salvage gave up in this set-up, unless a workaround has turned up since."""
    in_vain: set[str] = set()
    for lesson in alike:
        for metric in lesson.salvaged_in_vain:
            since = (each for each in with_workarounds if each.latest > lesson.latest)
            if not any(metric in each.workarounds for each in since):
                in_vain.add(metric)
    return frozenset(in_vain)


def _standing_freezes(alike: Sequence[tuple[Path, Lesson]]) -> dict[str, str]:
    """Name the sweep in which each metric last froze, unless it may have passed since."""
    last_freeze: dict[str, tuple[Path, Lesson]] = {}
    for path, lesson in sorted(alike, key=lambda found: found[1].earliest):
        last_freeze.update(dict.fromkeys(lesson.froze, (path, lesson)))
    return {
        metric: f"sweep {freeze.id} ({path})"
        for metric, (path, freeze) in last_freeze.items()
        if not any(metric in each.survived and each.latest >= freeze.earliest for _, each in alike)
    }


def lessons_in(named: Sequence[Path], unnamed: Sequence[Path]) -> Iterator[tuple[Path, Lesson]]:
    for path in named:
        yield from found_in(path, lessons_of_sweep, lessons_of_file)
    for path in unnamed:
        with suppress(InputError, OSError):
            yield from found_in(path, lessons_of_sweep, lessons_of_file, on_damage=ignore)
