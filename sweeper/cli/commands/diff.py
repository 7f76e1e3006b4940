"""`sweeper diff`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, Dict, List

import typer
from rich.text import Text

from sweeper.cli.views.terminal import show, stdout, warn
from sweeper.text.words import counted

if TYPE_CHECKING:
    from sweeper.matrix.diff import Change, Comparison, Diff

_SIDE = "A sweep directory, a folder of them, or a matrix JSON file."
_WIDEST_NAME = 48


def diff(
    old: Path = typer.Argument(..., metavar="OLD", help=_SIDE),
    new: Path = typer.Argument(..., metavar="NEW", help=_SIDE),
    strict: bool = typer.Option(
        False, "--strict", help="Also fail when NEW did not retest an ok metric or a whole column."
    ),
    as_json: bool = typer.Option(False, "--json", help="Give the changes as JSON."),
) -> None:
    """Show what broke, was fixed, added or removed, and exit 1 if an ok metric fails or is gone.

    Example: `sweeper diff logs/before-upgrade logs/after-upgrade`
    """
    from sweeper.matrix.diff import compare
    from sweeper.matrix.inputs import read_sources

    # A sweep that was left out could hide a regression, so damage is an error here.
    found = compare(read_sources([old], warn), read_sources([new], warn))
    for side, columns in (("OLD", found.only_old), ("NEW", found.only_new)):
        for column in columns:
            warn(f"Only {side} has {column}, so it is not compared.")
    if as_json:
        print(json.dumps(_document(found), indent=2))
    else:
        for comparison in found.comparisons:
            _show_comparison(comparison)
        _show_conclusion(found)
    if found.regressions or (strict and (found.unconfirmed or found.only_old)):
        raise typer.Exit(1)


def _show_comparison(comparison: Comparison) -> None:
    from sweeper.matrix.diff import Kind

    show(f"OLD  {comparison.old}", "bold")
    show(f"NEW  {comparison.new}", "bold")
    for caveat in comparison.caveats:
        show(caveat, "yellow")
    for kind in Kind:
        if changes := [change for change in comparison.changes if change.kind is kind]:
            show(f"\n{kind.value.capitalize()} ({len(changes):,})", "bold")
            stdout().print(Text("\n").join(_lines(changes)), soft_wrap=True)
    show(f"\n{counted(comparison.unchanged, 'metric')} had the same verdict on both sides.\n")


def _lines(changes: List[Change]) -> List[Text]:
    from sweeper.cli.views.matrix import STATUS_STYLES, line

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


def _show_conclusion(found: Diff) -> None:
    if found.regressions:
        show(f"{counted(found.regressions, 'regression')}.", "bold red")
    else:
        show("No regressions.", "green")
    if found.unconfirmed:
        show(f"NEW did not retest {counted(found.unconfirmed, 'metric')} that passed in OLD.")


def _document(found: Diff) -> Dict[str, Any]:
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
