"""The figures of the run with no profiler, derived from the raw files in its folder."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple, Sequence

from sweeper.config.options import Config
from sweeper.journal.directory import AttemptFolder
from sweeper.model.figures import TOTAL_POWER, WALL_TIME
from sweeper.profilers.readings import Value
from sweeper.profilers.telemetry import figure
from sweeper.results.captured import read_captures, read_number
from sweeper.results.logs import lines_of
from sweeper.results.sampled import Sampled

PER_WATT = "_per_watt"
_RATE = re.compile(r"(?:^|[\W_])(?:[fqit]ps|throughput)(?:$|[\W_])|(?:/|_per_)s(?:ec)?$", re.I)


class Figures(NamedTuple):
    values: Sequence[Value] = ()
    notes: Sequence[str] = ()  # Why a figure is missing, or in doubt.


def read_figures(folder: AttemptFolder, config: Config) -> Figures:
    """Read a plain run's figures. There are none if its folder has lost the wall time."""
    wall_s = read_number(next(lines_of(folder.wall_time), ""))
    if wall_s is None:
        return Figures()
    captured, notes = read_captures(folder, config.capture)
    values = [figure(WALL_TIME, wall_s, "s"), *captured]
    if config.power:
        sampled = Sampled(folder, wall_s)
        rates = _per_watt(captured, sampled.values)
        values += [rate for rate in rates if rate.metric not in config.capture]
        values += sampled.values
        notes += sampled.notes()
    return Figures(values, notes)


def _per_watt(captured: Sequence[Value], sampled: Sequence[Value]) -> Iterator[Value]:
    """Each figure whose name shows it to be a rate, over the total power."""
    total = next((each for each in sampled if each.metric == TOTAL_POWER), None)
    for rate in captured:
        if total and total.value and _RATE.search(rate.metric):
            ratio = float(rate.value) / float(total.value)
            yield figure(rate.metric + PER_WATT, ratio, "1/J", rate.flag or total.flag)
