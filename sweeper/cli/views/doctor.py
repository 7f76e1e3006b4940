"""The checks of `sweeper doctor`, as a table."""

from __future__ import annotations

from typing import Sequence

from rich.table import Table

from sweeper.cli.views.terminal import plain, show_table
from sweeper.runner.doctor import Check, Grade

_STYLES = {
    Grade.OK: "green",
    Grade.WARNING: "yellow",
    Grade.FAILED: "bold red",
    Grade.NOT_CHECKED: "dim",
}


def show_checks(checks: Sequence[Check]) -> None:
    table = Table.grid(padding=(0, 2))
    for no_wrap in (True, True, False):
        table.add_column(no_wrap=no_wrap, overflow="fold")
    for name, standing, detail, fix in checks:
        text = plain(detail).append(plain(f"\n{fix}" if fix else "", "italic"))
        table.add_row(plain(standing.value, _STYLES[standing]), name, text)
    show_table(table)
