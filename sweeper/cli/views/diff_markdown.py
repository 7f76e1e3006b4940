"""What changed between two sets of verdicts, as a comment for a pull request."""

from __future__ import annotations

import re
from collections import Counter

from sweeper.cli.views.diff import NO_VALUES, not_retested, unchanged, verdict
from sweeper.matrix.diff import Change, ChangeKind, Comparison, Diff
from sweeper.matrix.sources import Column
from sweeper.text.markdown import escaped
from sweeper.text.words import counted, some_of

_MOST_BYTES = 60_000  # GitHub takes 65,536 characters in a comment.
_MOST_ROWS = 50  # In each comparison.
_MOST_COLUMNS_NAMED = 5
_LONGEST_TEXT = 160
_ALL_OF_IT = "`--format json` has them all."
# In a pull request, `@name` notifies someone and `#12` links an issue, even when escaped.
_REFERENCE = re.compile(r"([@#])(?=\w)")


def diff_markdown(found: Diff, strict: bool) -> str:
    """Give the verdict first, and then the changes, the regressions before the others."""
    paragraphs = _summary(found, strict)
    ending = [NO_VALUES]
    if repeated := [each.new for each in found.comparisons if each.is_same_evidence]:
        ending.insert(0, f"Not swept again: {_names(repeated)}.")
    room = _MOST_BYTES - _size([*paragraphs, *ending])
    comparisons = [each for each in found.comparisons if not each.is_same_evidence]
    comparisons.sort(key=_regressions, reverse=True)
    for number, comparison in enumerate(comparisons):
        rows = _MOST_ROWS
        while rows and _size(_section(comparison, rows)) > room:
            rows //= 2
        if not rows:
            left = counted(len(comparisons) - number, "more comparison")
            paragraphs.append(f"There is no room for {left}. {_ALL_OF_IT}")
            break
        section = _section(comparison, rows)
        paragraphs += section
        room -= _size(section)
    return "\n\n".join([*paragraphs, *ending]) + "\n"


def _summary(found: Diff, strict: bool) -> list[str]:
    paragraphs = [f"**{verdict(found, strict)}**"]
    if found.unconfirmed:
        paragraphs.append(not_retested(found))
    for side, columns in (("OLD", found.only_old), ("NEW", found.only_new)):
        if columns:
            names = _names(columns)
            paragraphs.append(f"> **Warning:** Not compared, as only {side} has them: {names}.")
    return paragraphs


def _names(columns: list[Column]) -> str:
    return some_of([f"({_text(str(each))})" for each in columns], _MOST_COLUMNS_NAMED)


def _section(comparison: Comparison, most_rows: int) -> list[str]:
    paragraphs = [f"### {_text(str(comparison.new))}"]
    if comparison.old != comparison.new:
        paragraphs.append(f"OLD is {_text(str(comparison.old))}.")
    paragraphs += [f"> **Warning:** {caveat}" for caveat in comparison.caveats]
    kinds = list(ChangeKind)
    changes = sorted(
        comparison.changes, key=lambda each: (not each.is_regression, kinds.index(each.kind))
    )
    if changes:
        head = ["| Metric | Change | OLD | NEW | Why |", "| --- | --- | --- | --- | --- |"]
        paragraphs.append("\n".join([*head, *map(_row, changes[:most_rows])]))
    if left_out := Counter(change.kind.value for change in changes[most_rows:]):
        counts = ", ".join(f"{count:,} {kind}" for kind, count in left_out.items())
        paragraphs.append(f"Not shown: {counts}. {_ALL_OF_IT}")
    return [*paragraphs, unchanged(comparison)]


def _row(change: Change) -> str:
    kind = f"**{change.kind.value}**" if change.is_regression else change.kind.value
    cells = [_text(change.metric), kind, change.old.status, change.new.status, _text(change.why)]
    return f"| {' | '.join(cells)} |"


def _text(text: str) -> str:
    """Make someone else's text short and inert."""
    if len(text) > _LONGEST_TEXT:
        text = text[: _LONGEST_TEXT - 1] + "…"
    return _REFERENCE.sub(r"\1&#8203;", escaped(text))


def _regressions(comparison: Comparison) -> int:
    return sum(change.is_regression for change in comparison.changes)


def _size(paragraphs: list[str]) -> int:
    return sum(len(paragraph.encode()) + 2 for paragraph in paragraphs)
