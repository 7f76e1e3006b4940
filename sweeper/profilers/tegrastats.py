"""Logs of tegrastats, which can be imported but not swept: power, energy and the GPU's load."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Iterable, Iterator

from sweeper.errors import InputError
from sweeper.model.figures import GPU_CLOCK, GPU_LOAD, WALL_TIME
from sweeper.profilers.base import Profiler, Request
from sweeper.profilers.output.lines import note_unread, numbered
from sweeper.profilers.output.skipped_lines import SkippedLines
from sweeper.profilers.readings import Reading
from sweeper.profilers.telemetry import SampleStatistics, figure, power_values

_MAX_CHARS = 4000
_SAMPLE = re.compile(r"(?<![A-Z])RAM\s+\d+/\d+MB")
_PART_OF_A_SAMPLE = re.compile(r"\d(?:mW|MB\)|%@)|@-?\d[\d.]*C|[A-Z] \d+/\d|\bRAM\b")
# Now, then the mean since tegrastats began. Before L4T 34 they have no unit, and are also mW.
_RAIL = re.compile(r"\b([A-Z][A-Z0-9_]*)\s+(\d{1,9})(?:mW)?/\d+(?!\d|[kM]B)")
# "GR3D 9%@76" on the oldest, "GR3D_FREQ 9%" without root, "9%@[305,305]" on Orin, "@[315]" on Thor.
# A space or a bracket must follow the clock, or the line may have been cut within it.
_GPU = re.compile(r"\bGR3D(?:_FREQ)?\s+(?:(\d{1,3})%)?(?:@(\d+(?=\s)|\[[\d, ]+\]))?")
_NO_RAILS = ("RAM", "IRAM", "SWAP", "NC")  # NC is a channel that is not connected.
# Its own stamp has the month first. Before L4T 34 it has none, and people add one in ISO's order.
_STAMP = re.compile(
    r"(?:(\d\d)-(\d\d)-(\d{4})|(\d{4})-(\d\d)-(\d\d))[\sT]+(\d\d):(\d\d):(\d\d)(?:\.(\d{1,6}))?"
)
_LONGEST_STEP_S = 3600
_UNEVEN = 5  # Steps that differ by more than this factor are not those of one run.


class Tegrastats(Profiler):
    name = "tegrastats"
    uses_gpu = False
    log_words = ("(lfb ",)

    @classmethod
    def parse(cls, lines: Iterable[str], decimal_mark: str | None = None) -> Iterator[Reading]:
        run = _TegrastatsRun()
        for number, whole_text, _ in numbered(lines):
            text = whole_text[:_MAX_CHARS]
            sample = _SAMPLE.search(text)
            if not sample:
                run.take_other(number, text)
                continue
            time = _time_in(text[: sample.start()])
            if run.is_over_at(time):
                yield run.read()
                run = _TegrastatsRun()
                run.reading.remarks.append(f"The time jumps at line {number}, so a run starts.")
            run.take(number, text, time)
        yield run.read()

    @classmethod
    def recognises(cls, reading: Reading) -> bool:
        return bool(reading.values or reading.remarks)

    def command(self, request: Request) -> list[str]:
        raise InputError("tegrastats runs no workload.", "Give its log to `sweeper import`.")


@dataclass
class _TegrastatsRun:
    reading: Reading = field(default_factory=lambda: Reading(Tegrastats.name))
    skipped_lines: SkippedLines = field(default_factory=SkippedLines)
    rails: dict[str, SampleStatistics] = field(default_factory=dict)  # In mW.
    load: SampleStatistics = field(default_factory=SampleStatistics)
    clock: SampleStatistics = field(default_factory=SampleStatistics)
    first_line: tuple[int, str] | None = None  # The number and text of its first sample.
    began: datetime | None = None
    ended: datetime | None = None
    step_s: float | None = None
    samples: int = 0
    stamps: int = 0

    def is_over_at(self, time: datetime | None) -> bool:
        """Whether a sample at this time belongs to another run.

        tegrastats appends to its log, and a board's clock jumps when it finds the network.
        """
        if not (time and self.ended):
            return False
        step_s = (time - self.ended).total_seconds()
        if not 0 <= step_s <= _LONGEST_STEP_S:
            return True
        if self.step_s is None:
            return False
        shorter, longer = sorted((step_s, self.step_s))
        return longer > _UNEVEN * max(shorter, 1)

    def take(self, number: int, text: str, time: datetime | None) -> None:
        self.skipped_lines.row_follows(number)
        drawn = {name: int(now) for name, now in _RAIL.findall(text) if name not in _NO_RAILS}
        if lacking := [name for name in self.rails if name not in drawn]:
            self.skipped_lines.add(number, text, f"had no readable power for {', '.join(lacking)}")
        new = [name for name in drawn if name not in self.rails]
        if new and self.first_line:
            at, printed = self.first_line
            note_unread(self.reading, at, f"starts samples that lack {', '.join(new)}", printed)
        for name, milliwatts in drawn.items():
            self.rails.setdefault(name, SampleStatistics()).add(milliwatts)
        if gpu := _GPU.search(text):
            self._take_gpu(*gpu.groups(""))
        self.first_line = self.first_line or (number, text)
        self.samples += 1
        if time:
            self.step_s = (time - self.ended).total_seconds() if self.ended else None
            self.began, self.ended = self.began or time, time
            self.stamps += 1

    def take_other(self, number: int, text: str) -> None:
        is_part = _PART_OF_A_SAMPLE.search(text) is not None
        if is_part or self.samples:
            self.skipped_lines.add(number, text, "could not be read as a sample", is_sure=is_part)

    def read(self) -> Reading:
        if not self.samples:
            return self.reading
        values, wall_s = self.reading.values, self._wall_time_s()
        if wall_s:
            values.append(figure(WALL_TIME, wall_s, "s"))
        values.extend(power_values(self.rails, wall_s))
        if self.load.samples:
            values.append(self.load.mean(GPU_LOAD, "%"))
        if self.clock.samples:
            values.append(self.clock.mean(GPU_CLOCK, "Hz"))
        if not self.rails:
            self.reading.remarks.append("It has no power rails. Run tegrastats as root.")
        elif not wall_s:
            self.reading.remarks.append("No time stamps span its samples, so it gives no energy.")
        self.reading.unread.extend(self.skipped_lines.notes())
        return self.reading

    def _take_gpu(self, percent: str, megahertz: str) -> None:
        if percent:
            self.load.add(int(percent))
        if clocks := [int(each) for each in re.findall(r"\d{1,5}", megahertz)]:
            self.clock.add(max(clocks) * 10**6)  # A GPC that the power mode turns off has 0.

    def _wall_time_s(self) -> float:
        """Return the time from the first sample to the last, or 0 if several have no stamp."""
        if not (self.began and self.ended) or self.stamps < self.samples - 1:
            return 0
        return (self.ended - self.began).total_seconds()


def _time_in(text: str) -> datetime | None:
    stamp = _STAMP.search(text)
    if not stamp:
        return None
    year, month, day = stamp.group(3, 1, 2) if stamp[1] else stamp.group(4, 5, 6)
    parts = (year, month, day, *stamp.group(7, 8, 9), (stamp[10] or "").ljust(6, "0"))
    try:
        return datetime.strptime(" ".join(parts), "%Y %m %d %H %M %S %f")
    except ValueError:
        return None
