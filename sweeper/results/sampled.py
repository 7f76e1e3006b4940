"""Power, GPU load and throttling, from the readings that the agent took during a run."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from typing import Iterator

from sweeper.agent import sampler
from sweeper.agent.evidence import SUPPLY_ALARM
from sweeper.journal.directory import AttemptFolder
from sweeper.model.figures import GPU_CLOCK, GPU_LOAD, OVER_CURRENT, THERMAL_THROTTLING
from sweeper.profilers.telemetry import SampleStatistics, figure, power_values
from sweeper.results.logs import lines_of
from sweeper.text.words import format_duration, some_of

TOO_SHORT, PARTLY_SAMPLED = "too_short", "partly_sampled"

_SHORTEST_RUN_S = 1.0
_USUAL_UPDATE_S = 0.25  # For a sensor that does not tell how often it has a new mean.
_LONGEST_GAP_S, _LONGEST_GAP_SHARE = 1.5, 0.1
_LEVELS = {
    sampler.LOAD: (GPU_LOAD, "%", 10),
    sampler.CLOCK: (GPU_CLOCK, "Hz", 1),
    sampler.COOLING: (THERMAL_THROTTLING, "%", 1),
}


class _Sensor:
    """A sensor's readings, and those among them that tell of the run alone."""

    def __init__(self, wall_s: float, update_s: float = 0.0) -> None:
        self._wall_s = wall_s
        # A reading is a mean over one update, and is up to one more old.
        self._settled_s = 2 * update_s
        self.needs_s = max(3 * update_s, _SHORTEST_RUN_S)
        self._all, self._of_the_run = SampleStatistics(), SampleStatistics()
        self._latest_s = self._gap_s = 0.0

    def add(self, time_s: float, reading: float) -> None:
        self._all.add(reading)
        if time_s <= self._wall_s:
            self._gap_s, self._latest_s = max(self._gap_s, time_s - self._latest_s), time_s
            if time_s >= self._settled_s:
                self._of_the_run.add(reading)

    def series(self) -> SampleStatistics:
        series = self._of_the_run if self._of_the_run.samples else self._all
        gap_s = max(self._gap_s, self._wall_s - self._latest_s)
        if self._wall_s < self.needs_s:
            series.flag = TOO_SHORT
        elif series is self._all or gap_s > max(_LONGEST_GAP_S, _LONGEST_GAP_SHARE * self._wall_s):
            series.flag = PARTLY_SAMPLED
        return series


class Sampled:
    """What sensors.csv adds up to, for a run that took `wall_s`."""

    def __init__(self, folder: AttemptFolder, wall_s: float) -> None:
        self._folder, self._wall_s = folder, wall_s
        self._rails: dict[tuple[str, str], _Sensor] = {}  # By chip and name.
        self._levels: dict[str, _Sensor] = defaultdict(lambda: _Sensor(wall_s))  # By kind.
        self._counts: dict[str, list[float]] = defaultdict(list)
        self._paths: dict[str, list[str]] = defaultdict(list)  # By what was wrong with them.
        for line in lines_of(folder.sensors):
            cells = line.split(",")
            if len(cells) == len(sampler.COLUMNS):
                self._add_line(*cells)
        rails = self._named_rails()
        self._silent = [name for name, rail in rails.items() if not rail.samples]
        self.values = list(power_values({k: v for k, v in rails.items() if v.samples}, wall_s))
        for kind, level in _LEVELS.items():
            if kind in self._levels:
                self.values.append(self._levels[kind].series().mean(*level))
        if (events := self._over_current_events()) is not None:
            self.values.append(figure(OVER_CURRENT, events))

    def notes(self) -> Iterator[str]:
        """Say what is missing or in doubt. No note holds a figure, so repeats give equal ones."""
        if forbidden := self._paths[sampler.FORBIDDEN]:
            yield f"Only root may read {forbidden[0]}. For power, let sweeper use sudo."
        elif not self._rails and not self._paths[sampler.BLOCKED]:
            yield "There is no power or energy, as the board shows no power sensor."
        for path in self._paths[sampler.BLOCKED]:
            yield f"The sensor {path} stopped answering."
        if self._silent and not forbidden:
            yield f"There is no power for {some_of(self._silent, 6)}: no read succeeded."
        flags = {value.flag for value in self.values}
        if TOO_SHORT in flags:
            needs_s = max((rail.needs_s for rail in self._rails.values()), default=_SHORTEST_RUN_S)
            yield (
                f"The run was too short for the sensors, which need {format_duration(needs_s)}, so "
                f"their values are flagged {TOO_SHORT}. Make the workload run for 10 s or more."
            )
        if PARTLY_SAMPLED in flags:
            yield f"A sensor missed a part of the run, so its values are flagged {PARTLY_SAMPLED}."
        amounts = {value.metric: value.value for value in self.values}
        if amounts.get(THERMAL_THROTTLING):
            yield "Heat throttled the board during the run with no profiler."
        if amounts.get(OVER_CURRENT):
            yield "Over-current or under-voltage throttled the run with no profiler."

    def _add_line(self, time: str, kind: str, name: str, value: str, chip: str) -> None:
        time_s, reading = _number(time), _number(value)
        if kind in (sampler.FORBIDDEN, sampler.BLOCKED):
            self._paths[kind].append(name)
        elif kind == sampler.UPDATE:
            update_s = reading / 1000 if reading else _USUAL_UPDATE_S
            self._rails[chip, name] = _Sensor(self._wall_s, update_s)
        elif time_s is None or reading is None:
            return
        elif kind == sampler.RAIL and (chip, name) in self._rails:
            self._rails[chip, name].add(time_s, reading)
        elif kind == sampler.COUNTER:
            self._counts[name].append(reading)
        elif kind == sampler.COOLING:
            self._levels[kind].add(time_s, 100 if reading else 0)
        elif kind in _LEVELS:
            self._levels[kind].add(time_s, reading)

    def _named_rails(self) -> dict[str, SampleStatistics]:
        """Give the rails by name. Those that share a name get their chip's address added."""
        uses = Counter(name for _, name in self._rails)
        return {
            name if uses[name] == 1 else f"{name}@{chip}": self._rails[chip, name].series()
            for chip, name in sorted(self._rails)
        }

    def _over_current_events(self) -> int | None:
        """Count the events by the counters, or by a Nano's logged alarms. None if unknown."""
        if counted := [counts for counts in self._counts.values() if len(counts) > 1]:
            return round(sum(counts[-1] - counts[0] for counts in counted))
        lines = lines_of(self._folder.kernel_log)
        return sum(bool(SUPPLY_ALARM.search(line)) for line in lines) or None


def _number(cell: str) -> float | None:
    try:
        return float(cell) if math.isfinite(float(cell)) else None
    except ValueError:
        return None
