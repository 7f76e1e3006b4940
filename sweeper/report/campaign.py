"""A campaign's summary.csv, and its page of plots."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path
from typing import Any, Iterator, NamedTuple, Sequence
from urllib.parse import quote

from sweeper import durable
from sweeper.analysis.display import percent
from sweeper.analysis.names import short_names
from sweeper.analysis.trends import Trend, Trends
from sweeper.journal.directory import SweepDirectory
from sweeper.large_tables.spool import Spool
from sweeper.model.verdict import Verdict, severity
from sweeper.pages.pages import render
from sweeper.profilers.readings import Number
from sweeper.report.doubts import FLAG_WORDS
from sweeper.results.dataset import saved_rows
from sweeper.results.experiments import Experiment
from sweeper.results.flags import MEANINGS
from sweeper.results.parameters import Parameters
from sweeper.results.repeats import WIDE_SPREAD, group_repeats
from sweeper.results.summary import write_summary
from sweeper.results.sweep import Sweep
from sweeper.text.words import clipped, some_of

_MOST_NAMED = 8
_KERNEL_CHARS = 180


class Link(NamedTuple):
    """A link to a sweep's own report."""

    text: str
    address: str  # Empty if it has none yet.
    state: str  # Empty if it has finished.


class Gap(NamedTuple):
    """A metric that some sweeps did not collect, for one reason."""

    metric: str
    verdict: Verdict
    sweeps: int
    where: str
    example: Link


def summarise(path: Path, sweeps: Sequence[Sweep], not_begun: int = 0) -> Trends:
    """Write summary.csv and report.html. The sweeps' own tables must be up to date."""
    target, repeats = SweepDirectory(path), Spool(group_repeats(sweeps, saved_rows))
    write_summary(target, sweeps, repeats)
    trends = Trends(sweeps, repeats)
    durable.write(target.report, _page(path, trends, not_begun))
    return trends


def _page(path: Path, trends: Trends, not_begun: int) -> str:
    sweeps = trends.sweeps
    workloads = list(dict.fromkeys(each.workload for each in trends.experiments))
    links = {sweep: _link(path, sweep) for sweep in sweeps}
    numbers = {experiment: number for number, experiment in enumerate(trends.experiments)}
    kernels: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for trend in trends.shown:
        kernels[trend.kernel].append(_plot(trends, trend, numbers))
    data = {
        "dimensions": [each._asdict() for each in trends.dimensions],
        "places": [trends.places[each] for each in trends.experiments],
        "kernels": list(kernels.items()),
        "labels": list(short_names(kernels, _KERNEL_CHARS).values()),
        "wide": WIDE_SPREAD,
        "flags": MEANINGS,
        "flag_words": FLAG_WORDS,
    }
    return render(
        "report/templates/campaign.html",
        title=clipped(some_of(workloads, 3), 200) or "Campaign",
        trends=trends,
        facts=_facts(trends),
        simulated=sum(sweep.setup.identity.simulated for sweep in sweeps),
        unfinished=not_begun + sum(not sweep.history.is_finished for sweep in sweeps),
        planned=not_begun + len(sweeps),
        stops=_stops(trends),
        gaps=list(_gaps(trends, links)),
        links=links,
        data=data,
        percent=percent,
        clipped=clipped,
        some_of=some_of,
    )


def _facts(trends: Trends) -> list[tuple[str, str]]:
    sweeps = trends.sweeps
    boards = list(dict.fromkeys(f"{it.setup.identity}; {it.setup.tool}" for it in sweeps))
    named = [("Board", board) for board in boards[:_MOST_NAMED]]
    for name, values in Parameters(sweeps).values.items():
        named.append((name, clipped(some_of(list(values), _MOST_NAMED), 300)))
    fewest, most = min(map(len, trends.experiments.values()), default=0), trends.most_repeats
    return [
        *named,
        ("Repeats", str(most) if fewest == most else f"{fewest} to {most}"),
        ("Sweeps", f"{len(sweeps):,}"),
        ("Resets", f"{sum(len(sweep.history.resets) for sweep in sweeps):,}"),
    ]


def _plot(trends: Trends, trend: Trend, numbers: dict[Experiment, int]) -> dict[str, Any]:
    """Give a plot's data. To save room, a point is [experiment, n, median, min, max, spread]."""
    size, unit = trend.scale

    def scaled(value: Number | str | None) -> Number | str | None:
        if isinstance(value, str):
            return clipped(value, 200)
        if value is None or (size == 1 and isinstance(value, int)):
            return value
        return float(f"{value / size:.6g}")

    points, flags = [], {}
    for experiment, each in trend.points.items():
        spread = None if each.spread is None else round(min(each.spread, 1000), 4)
        measured = map(scaled, (each.median, each.min, each.max))
        points.append([numbers[experiment], each.n, *measured, spread])
        if doubts := [flag for flag in each.flags if flag != "simulated"]:
            flags[numbers[experiment]] = doubts
    missing = {}
    for experiment, sweeps in trends.experiments.items():
        point = trend.points.get(experiment)
        is_short = not point or point.n < len(sweeps)
        if is_short and (verdict := trends.why_missing(experiment, trend.metric)):
            missing[numbers[experiment]] = verdict.value
    return {"metric": trend.metric, "unit": unit, "points": points, "flags": flags, "why": missing}


def _gaps(trends: Trends, links: dict[Sweep, Link]) -> Iterator[Gap]:
    """List the gaps, the worst first. The notice at the top covers what is only pending."""
    found: dict[tuple[str, Verdict], Counter[Experiment]] = defaultdict(Counter)
    examples: dict[tuple[str, Verdict], Sweep] = {}
    for experiment, sweeps in trends.experiments.items():
        for sweep in sweeps:
            for finding in sweep.findings.values():
                if not finding.is_collected and finding.verdict is not Verdict.PENDING:
                    found[finding.metric, finding.verdict][experiment] += 1
                    examples.setdefault((finding.metric, finding.verdict), sweep)
    for key in sorted(found, key=lambda key: severity(key[1]), reverse=True):
        where = "every setting"
        if len(found[key]) < len(trends.experiments):
            where = some_of([f"({trends.title(each)})" for each in found[key]], 3)
        yield Gap(*key, sum(found[key].values()), where, links[examples[key]])


def _stops(trends: Trends) -> dict[str, list[str]]:
    """Group the settings whose sweeps failed or stopped by the reason."""
    stops: dict[str, list[str]] = defaultdict(list)
    for experiment, sweeps in trends.experiments.items():
        ended = (sweep.history.stop for sweep in sweeps if not sweep.history.is_finished)
        for reason in dict.fromkeys(stop.reason for stop in ended if stop and stop.reason):
            stops[reason].append(f"({trends.title(experiment)})")
    return dict(islice(stops.items(), _MOST_NAMED))


def _link(path: Path, sweep: Sweep) -> Link:
    history, report = sweep.history, sweep.directory.report
    address = quote(os.fsencode(os.path.relpath(report, path))) if report.is_file() else ""
    state = history.stop.state.value if history.stop else "unfinished"
    text = f"repeat {sweep.repeat}" if sweep.repeat else history.sweep_id
    return Link(text, address, "" if history.is_finished else state)
