"""Put the sections together."""

from __future__ import annotations

from pathlib import Path

from sweeper import durable
from sweeper.analysis import display
from sweeper.analysis.answer import answer_from
from sweeper.analysis.bottlenecks.profiles import ProfileBuilder, Profiles
from sweeper.analysis.bottlenecks.roofline import roofline
from sweeper.analysis.commands import sweeper_command
from sweeper.analysis.counts import with_unit
from sweeper.analysis.figures import figure_tables
from sweeper.analysis.kernel_times import KernelTimes
from sweeper.analysis.measures import Measure, measures
from sweeper.analysis.memory import OPERANDS, Traffic, traffic_from
from sweeper.analysis.names import short_names
from sweeper.analysis.recipes import STANDINGS
from sweeper.analysis.times import read_times
from sweeper.analysis.trace import read_trace
from sweeper.large_tables.spool import Spool
from sweeper.pages.pages import render
from sweeper.report.doubts import FLAG_WORDS, doubts
from sweeper.report.failures import failures
from sweeper.report.findings import findings, in_brief
from sweeper.report.kernels import KernelTable
from sweeper.report.night import night
from sweeper.report.overview import overview
from sweeper.report.tables import Names, Table, attempt_table, metric_table, traffic_table
from sweeper.report.time_spent import time_spent
from sweeper.results.flags import MEANINGS
from sweeper.results.sweep import Sweep
from sweeper.text.words import clipped


def write_report(sweep: Sweep) -> Path:
    durable.write(sweep.directory.report, _page(sweep))
    return sweep.directory.report


def _from_measures(
    sweep: Sweep, times: KernelTimes, names: Names
) -> tuple[Table, Traffic | None, Profiles]:
    """One pass over the measures gives the table of kernels, the traffic and the profiles."""
    kernels, profiles = KernelTable(times), ProfileBuilder(sweep)
    operands: Spool[Measure] = Spool()
    profiled = [each for each in sweep.history.attempts if not each.is_for_figures]
    for measure in measures(sweep, profiled):
        kernels.add(measure)
        profiles.add(measure)
        if measure.metric in OPERANDS:
            operands.append(measure)
    table = kernels.table(sweep.descriptions, names)  # First, as it frees most memory.
    return table, traffic_from(sweep, operands, times), profiles.profiles(times)


def _page(sweep: Sweep) -> str:
    times, trace, names = read_times(sweep), read_trace(sweep), Names()
    kernel_times = KernelTimes(sweep, times)
    kernels, traffic, profiles = _from_measures(sweep, kernel_times, names)
    answer = answer_from(sweep, times, trace, kernel_times, profiles, traffic)
    tables = {
        "kernels": kernels,
        "traffic": traffic_table(traffic, names) if traffic else None,
        "metrics": metric_table(sweep),
        "attempts": attempt_table(sweep),
    }
    return render(
        "report/templates/report.html",
        sweep=sweep,
        overview=overview(sweep),
        findings=findings(sweep, answer, roofline(sweep, profiles)),
        night=night(sweep.history),
        failures=failures(sweep),
        figures=figure_tables(sweep),
        time=time_spent(sweep, times, trace),
        traffic=traffic,
        has_shapes=any(map(sweep.tells_shapes, sweep.history.attempts)),
        tables=tables,
        data={
            "tables": tables,
            "names": names.texts,
            "labels": names.labels,
            "flags": MEANINGS,
            "flag_words": FLAG_WORDS,
        },
        doubts=doubts(kernels),
        standings=STANDINGS,
        export_timeline=sweeper_command(
            sweep, "export", "--format", "timeline", "-o", "trace.json"
        ),
        duration=display.duration,
        share=display.share,
        clipped=clipped,
        in_brief=in_brief,
        with_unit=with_unit,
        short_names=short_names,
    )
