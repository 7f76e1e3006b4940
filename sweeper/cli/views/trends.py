"""A campaign's leading figures, setting by setting."""

from __future__ import annotations

from typing import Iterator

from rich.table import Table
from rich.text import Text

from sweeper.analysis.display import amount, percent
from sweeper.analysis.metric_order import SHORT_HEADINGS
from sweeper.analysis.names import short_names
from sweeper.analysis.trends import Trend, Trends
from sweeper.cli.views.columns import page_width
from sweeper.cli.views.terminal import VERDICT_STYLES, plain, show, show_table
from sweeper.results.experiments import Experiment
from sweeper.results.flags import MISLEADING, SALVAGED
from sweeper.results.repeats import WIDE_SPREAD
from sweeper.text.words import clipped, counted

_MOST_ROWS, _MOST_FIGURES = 24, 5
_LONGEST_LABEL, _LONGEST_KERNEL = 30, 28
_GAP = 3
_WIDE_MARK = "!"


def show_trends(trends: Trends) -> None:
    """Print nothing for a lab that has neither parameters nor repeats."""
    if not trends.shown or not any(sweep.repeat for sweep in trends.sweeps):
        return
    experiments = list(trends.experiments)[:_MOST_ROWS]
    show()
    heading = "No value has been repeated, so the spread is unknown"
    if trends.with_spread:
        repeats = counted(trends.most_repeats, "repeat")
        heading = f"Medians of {repeats}, and their spread: (max - min) / median"
    if any(sweep.setup.identity.simulated for sweep in trends.sweeps):
        heading += " (simulated)"
    show(heading, "bold")
    for index, table in enumerate(_tables(trends, experiments)):
        if index:
            show()
        show_table(table)
    if more := len(trends.experiments) - len(experiments):
        show(f"summary.csv has the other {counted(more, 'setting')}.", "dim")
    if trends.wide:
        share = f"{trends.wide:,} of {counted(trends.with_spread, 'value')}"
        show(
            f"\n{_WIDE_MARK} The repeats of {share} differ by over {percent(WIDE_SPREAD)}:",
            "yellow",
        )
        for point in trends.widest(3):
            name = " of ".join(filter(None, (point.metric, clipped(point.kernel, 50))))
            where = clipped(trends.title(point.experiment), 80)
            show(f"  {name}: {percent(point.spread or 0)} with {where}", "yellow")
    for caution in trends.cautions():
        show(caution, "yellow")


def _tables(trends: Trends, experiments: list[Experiment]) -> Iterator[Table]:
    """Make a row for each setting. Figures that the page has no room for start another table."""
    rows = [trends.labels(each) for each in experiments]
    labels = [
        [plain(dimension.name, "bold"), *(plain(clipped(row[at], _LONGEST_LABEL)) for row in rows)]
        for at, dimension in enumerate(trends.dimensions)
    ]
    leading = trends.leading(_MOST_FIGURES)
    subjects = short_names([trend.kernel for trend in leading if trend.kernel], _LONGEST_KERNEL)
    whole = "whole workload" if subjects else ""
    figures: list[list[Text]] = []
    for trend in leading:
        heading = _heading(trend, subjects.get(trend.kernel, whole))
        column = [heading, *(_cell(trends, trend, each) for each in experiments)]
        if figures and sum(map(_width, [*labels, *figures, column])) - _GAP > page_width():
            yield _table([*labels, *figures])
            figures = []
        figures.append(column)
    yield _table([*labels, *figures])


def _table(columns: list[list[Text]]) -> Table:
    table = Table.grid(padding=(0, _GAP))
    for _ in columns:
        table.add_column(overflow="fold", vertical="bottom")
    for row in zip(*columns):
        table.add_row(*row)
    return table


def _heading(trend: Trend, subject: str) -> Text:
    metric, unit = SHORT_HEADINGS.get(trend.metric, trend.metric), trend.scale[1]
    name = plain(f"{metric} [{unit}]" if unit else metric, "bold")
    if not subject:
        return name
    return Text("\n").join([plain(subject, "dim"), name])


def _cell(trends: Trends, trend: Trend, experiment: Experiment) -> Text:
    point = trend.points.get(experiment)
    if not point:
        verdict = trends.why_missing(experiment, trend.metric)
        return plain(verdict.value, VERDICT_STYLES[verdict]) if verdict else plain("-", "dim")
    size, median = trend.scale[0], point.median
    if isinstance(median, str):
        return plain(clipped(median, _LONGEST_LABEL))
    notes = [] if point.spread is None else [percent(point.spread)]
    if point.n < trends.most_repeats:
        notes.append(f"n={point.n}")
    notes += [flag for flag in point.flags if flag in MISLEADING]
    if SALVAGED.intersection(point.flags):
        notes.append("salvaged")
    text = amount(median if size == 1 else median / size)
    if notes:
        text += f" ({', '.join(notes)})"
    return plain(f"{text} {_WIDE_MARK}", "yellow") if point.is_wide else plain(text)


def _width(column: list[Text]) -> int:
    return _GAP + max(line.cell_len for cell in column for line in cell.split())
