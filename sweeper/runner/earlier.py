"""What earlier sweeps tell the planner about the sweep that is about to start."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Iterator, Sequence

from sweeper.data.hazards import is_instrumented
from sweeper.errors import InputError
from sweeper.matrix.inputs import ignore, sources_in
from sweeper.matrix.sources import Basis, Source
from sweeper.matrix.sweeps import column_of, from_journal
from sweeper.model.setup import Setup
from sweeper.model.verdict import Verdict
from sweeper.planning.selection import Earlier


def what_is_known(
    setup: Setup, named: Sequence[Path], unnamed: Sequence[Path], own_id: str
) -> Earlier:
    """Learn from paths that the user `named`, which must be sound, and from `unnamed` folders."""
    column, digest = column_of(setup), setup.workload_digest
    passed: set[str] = set()
    hung: set[str] = set()
    froze: dict[str, str] = {}
    for path, source in _sources(named, unnamed):
        # A simulated board has a name of its own, so its results stay with it.
        if source.id == own_id or source.column.board != column.board:
            continue
        same_release = source.evidence is Basis.MEASURED and source.column.l4t == column.l4t
        same_workload = source.workload_digest == digest
        can_prove = same_release and source.column.profiler == column.profiler
        for metric, result in source.results.items():
            carries_over = same_workload or not is_instrumented(metric)
            if result.froze and same_release and same_workload:
                froze.setdefault(metric, f"sweep {source.id} ({path})")
            elif result.hung:
                hung.add(metric)
            elif result.status is Verdict.OK and can_prove and carries_over:
                passed.add(metric)
    return Earlier(passed - hung - set(froze), froze, hung - set(froze))


def _sources(named: Sequence[Path], unnamed: Sequence[Path]) -> Iterator[tuple[Path, Source]]:
    for path in named:
        yield from sources_in(path, from_journal)
    for path in unnamed:
        with suppress(InputError, OSError):
            yield from sources_in(path, from_journal, on_damage=ignore)
