"""What changed between two sets of verdicts, for people and as JSON."""

from __future__ import annotations

from typing import Any, Dict, Iterator

from rich.text import Text

from sweeper.cli.views.matrix import STATUS_STYLES, line
from sweeper.matrix.diff import Change, ChangeKind, Comparison, Diff
from sweeper.text.words import counted

NO_VALUES = "This compared verdicts and no values. `sweeper compare OLD NEW` shows what got slower."
_WIDEST_NAME = 48


def diff_lines(found: Diff, strict: bool) -> Iterator[Text]:
    for comparison in found.comparisons:
        yield from _comparison_lines(comparison)
    has_failed = found.fails(strict)
    yield line(verdict(found, strict), "bold red" if has_failed else "green")
    if found.unconfirmed:
        yield line(not_retested(found))
    yield line(NO_VALUES)


def verdict(found: Diff, strict: bool) -> str:
    if found.regressions:
        return f"{counted(found.regressions, 'regression')}."
    if found.fails(strict):
        return "No regressions, but NEW is incomplete, which fails `--strict`."
    return "No regressions."


def not_retested(found: Diff) -> str:
    return f"NEW did not retest {counted(found.unconfirmed, 'metric')} that passed in OLD."


def unchanged(comparison: Comparison) -> str:
    if comparison.is_same_evidence:
        return "It was not swept again: NEW has no sweep that OLD lacks."
    return f"{counted(comparison.unchanged, 'metric')} had the same verdict on both sides."


def _comparison_lines(comparison: Comparison) -> Iterator[Text]:
    yield line(f"OLD  {comparison.old}", "bold")
    yield line(f"NEW  {comparison.new}", "bold")
    for caveat in comparison.caveats:
        yield line(caveat, "yellow")
    for kind in ChangeKind:
        if changes := [change for change in comparison.changes if change.kind is kind]:
            yield Text()
            yield line(f"{kind.value.capitalize()} ({len(changes):,})", "bold")
            yield from _lines(changes)
    yield from (Text(), line(unchanged(comparison)), Text())


def _lines(changes: list[Change]) -> list[Text]:
    name_width = min(max(len(change.metric) for change in changes), _WIDEST_NAME)
    old_width = max(len(change.old.status) for change in changes)
    new_width = max(len(change.new.status) for change in changes)
    lines = []
    for change in changes:
        old, new = change.old.status, change.new.status
        text = Text.assemble(
            line(f"  {change.metric:{name_width}}  "),
            line(old.ljust(old_width), STATUS_STYLES[old]),
            " -> ",
            line(new.ljust(new_width), STATUS_STYLES[new]),
            line(f"  {change.why}", "dim"),
        )
        text.rstrip()
        lines.append(text)
    return lines


def diff_document(found: Diff) -> Dict[str, Any]:
    return {
        "regressions": found.regressions,
        "comparisons": [
            {
                "old": comparison.old._asdict(),
                "new": comparison.new._asdict(),
                "caveats": comparison.caveats,
                "unchanged": comparison.unchanged,
                "changes": [
                    {
                        "metric": change.metric,
                        "change": change.kind.value,
                        "old": change.old.status,
                        "new": change.new.status,
                        "regression": change.is_regression,
                        "reason": change.why,
                    }
                    for change in comparison.changes
                ],
            }
            for comparison in found.comparisons
        ],
        "only_old": [column._asdict() for column in found.only_old],
        "only_new": [column._asdict() for column in found.only_new],
    }
