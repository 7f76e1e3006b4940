"""What changed between two sets of sources, such as before and after an upgrade."""

from __future__ import annotations

from enum import Enum
from typing import Callable, Iterable, NamedTuple

from sweeper.errors import InputError
from sweeper.matrix.cells import Cell
from sweeper.matrix.rows import base_name
from sweeper.matrix.sources import Column, Source
from sweeper.matrix.stacks import Stack, stacks_of
from sweeper.model.verdict import Verdict
from sweeper.profilers.registry import PROFILERS

_ROLL_UPS = (".avg", ".max", ".min", ".sum", ".max_rate", ".pct", ".ratio")


class ChangeKind(str, Enum):
    BROKE = "broke"
    REMOVED = "removed"
    CHANGED = "changed"  # It fails in another way, or has frozen in between.
    FIXED = "fixed"
    ADDED = "added"
    NOT_RETESTED = "not retested"  # Nothing says that it is gone, and nothing that it works.


class Change(NamedTuple):
    metric: str
    kind: ChangeKind
    old: Cell
    new: Cell

    @property
    def is_regression(self) -> bool:
        return self.old.status == Verdict.OK and self.kind in (ChangeKind.BROKE, ChangeKind.REMOVED)

    @property
    def has_verdict(self) -> bool:
        return bool(self.old.claims or self.new.claims)

    @property
    def why(self) -> str:
        if self.kind is ChangeKind.REMOVED and not self.new.lacking:
            return "NEW has no result for it, and no catalog that lists it"
        texts = [self.new.reason, *self.new.caveats]
        if self.new.workaround not in self.new.reason:
            texts.append(self.new.workaround)
        return "; ".join(filter(None, texts))


class Comparison(NamedTuple):
    old: Column
    new: Column
    changes: list[Change]
    unchanged: int  # Metrics with the same verdict on both sides.
    caveats: list[str]  # What else differs, and may be the cause of a change.
    is_same_evidence: bool  # NEW only repeats the sweeps of OLD, as a table that is kept does.


class Diff(NamedTuple):
    comparisons: list[Comparison]
    only_old: list[Column]
    only_new: list[Column]

    @property
    def regressions(self) -> int:
        return sum(change.is_regression for each in self.comparisons for change in each.changes)

    @property
    def unconfirmed(self) -> int:
        """How many metrics were ok and have not been tried again."""
        return sum(
            change.kind is ChangeKind.NOT_RETESTED and change.old.status == Verdict.OK
            for each in self.comparisons
            for change in each.changes
        )

    def fails(self, strict: bool) -> bool:
        """Whether there is a regression or, if `strict`, an ok metric or a column left untried."""
        return bool(self.regressions or (strict and (self.unconfirmed or self.only_old)))


def compare(old: Iterable[Source], new: Iterable[Source]) -> Diff:
    before, after = stacks_of(old), stacks_of(new)
    partners = {column: _partner(column, list(before), list(after)) for column in after}
    pairs = [(before[partner], after[column]) for column, partner in partners.items() if partner]
    if not pairs:
        raise InputError(
            f"OLD has {_boards(before)} and NEW has {_boards(after)}, so nothing can be compared.",
            "Name one sweep on each side, or see all boards with `sweeper matrix OLD NEW`.",
        )
    return Diff(
        [_compare(*pair) for pair in pairs],
        [column for column in before if column not in partners.values()],
        [column for column, partner in partners.items() if not partner],
    )


def _boards(columns: Iterable[Column]) -> str:
    return ", ".join(dict.fromkeys(column.board for column in columns)) or "no results"


def _partner(column: Column, before: list[Column], after: list[Column]) -> Column | None:
    """Find the old column to compare a new one with: itself, or its board's latest release."""
    kind = PROFILERS.get(column.profiler)
    replaced = kind.replaces if kind else ""
    likenesses: list[Callable[[Column], bool]] = [
        lambda old: old == column,
        lambda old: (old.board, old.profiler) == (column.board, column.profiler),
        # An upgrade can replace the profiler, as a Xavier's from JetPack 4 to 5 does.
        lambda old: (old.board, old.profiler) == (column.board, replaced),
        lambda old: len(before) == len(after) == 1,
    ]
    matches = (old for alike in likenesses for old in reversed(before) if alike(old))
    return next(matches, None)


def _compare(old: Stack, new: Stack) -> Comparison:
    changes, unchanged = [], 0
    for metric in sorted(old.metrics | new.metrics):
        before, after = _cell(old, metric), _cell(new, metric)
        if kind := _kind(before, after):
            changes.append(Change(metric, kind, before, after))
        elif before.answers and after.answers:
            unchanged += 1
    changes = _without_repeats(changes)
    is_same = not changes and _ids(new) <= _ids(old) and old.column == new.column
    return Comparison(old.column, new.column, changes, unchanged, _caveats(old, new), is_same)


def _ids(stack: Stack) -> set[str]:
    return {source.id for source in stack.sources}


def _cell(stack: Stack, metric: str) -> Cell:
    """Give a metric's cell. A base name that passed has collected its plain sub-metrics too."""
    cell, base = stack.cell(metric), base_name(metric)
    if not cell.claims and metric[len(base) :] in _ROLL_UPS:
        whole = stack.cell(base)
        if whole.status == Verdict.OK:
            return whole
    return cell


def _without_repeats(changes: list[Change]) -> list[Change]:
    """Drop a base name that no sweep has tried, where a sub-metric has changed in the same way."""
    told = {(base_name(each.metric), each.kind) for each in changes if each.has_verdict}
    return [each for each in changes if each.has_verdict or (each.metric, each.kind) not in told]


def _kind(old: Cell, new: Cell) -> ChangeKind | None:
    if _ran(old) and _ran(new):
        return _kind_of_verdicts(old, new)
    # A sweep skips what froze the same board, release and workload in an earlier one.
    if old.status == Verdict.OK and new.status == Verdict.SKIPPED and "froze" in new.reason:
        return ChangeKind.BROKE
    if _ran(old):
        return ChangeKind.NOT_RETESTED if new.exists else ChangeKind.REMOVED
    if _ran(new) or (old.lacking and new.exists):
        return ChangeKind.ADDED
    return ChangeKind.REMOVED if old.exists and new.lacking else None


def _kind_of_verdicts(old: Cell, new: Cell) -> ChangeKind | None:
    if old.claims[0].result.severity == new.claims[0].result.severity:
        # A sweep since OLD can have frozen, and `--latest` have superseded it already.
        return ChangeKind.CHANGED if new.earlier_freezes and not old.ever_froze else None
    if old.status == Verdict.OK:
        return ChangeKind.BROKE
    return ChangeKind.FIXED if new.status == Verdict.OK else ChangeKind.CHANGED


def _ran(cell: Cell) -> bool:
    return bool(cell.answers) and cell.exists


def _caveats(old: Stack, new: Stack) -> list[str]:
    before = [source for source in old.sources if source.has_current_results]
    after = [source for source in new.sources if source.has_current_results]

    def differ_in(key: Callable[[Source], str]) -> bool:
        return bool(before and after) and set(map(key, before)) != set(map(key, after))

    caveats = []
    if old.column.simulated or new.column.simulated:
        caveats.append("Simulated results say nothing about a real board.")
    if old.column.board != new.column.board:
        caveats.append("The boards differ.")
    if differ_in(lambda source: source.workload_digest):
        caveats.append("The workloads differ, and a failure can belong to the workload.")
    if differ_in(lambda source: source.scope_digest):
        caveats.append("The replay modes or profiler options differ, and can avoid a failure.")
    return caveats
