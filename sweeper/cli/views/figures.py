"""Wall time, power and the workload's own figures, in the closing summary."""

from __future__ import annotations

from rich.table import Table

from sweeper.analysis.figures import Rail, figure_tables
from sweeper.cli.views.terminal import mark_of, plain, show, show_table
from sweeper.results.sweep import Sweep


def show_figures(sweep: Sweep) -> None:
    """Print nothing for a sweep that has no run without a profiler."""
    headlines, rails = figure_tables(sweep)
    if not headlines:
        return
    show()
    show(f"With no profiler{mark_of(sweep.setup.identity)}", "bold")
    table = Table(box=None, padding=(0, 0, 0, 2), show_header=False)
    for justify in ("left", "right", "left"):
        table.add_column(justify=justify, overflow="fold")
    for each in headlines:
        remark = plain(each.flag, "yellow") if each.flag else plain(each.meaning, "dim")
        table.add_row(plain(each.name), plain(each.text, "bold"), remark)
    show_table(table)
    if rails:
        show()
        show_table(_rails(rails))


def _rails(rails: list[Rail]) -> Table:
    table = Table(box=None, padding=(0, 0, 0, 2))
    table.add_column("Rail")
    for heading in ("Mean", "Peak", "Energy"):
        table.add_column(heading, justify="right")
    table.add_column("")
    for rail in rails:
        part = plain("counts towards the total" if rail.is_in_total else "", "dim")
        cells = map(plain, (rail.name, rail.mean, rail.peak, rail.energy))
        table.add_row(*cells, plain(rail.flag, "yellow") if rail.flag else part)
    return table
