"""The names of all that a sweep keeps on disk. docs/reference/formats.md describes each file."""

from __future__ import annotations

import math
import re
import threading
import time
from pathlib import Path
from typing import Iterable

from sweeper.profilers.base import LOG_NAME, LOG_PATTERN

LOGS = Path("logs")  # Where sweeps go, unless --out says otherwise.

# Two threads may ask for a new directory within a second, before either has made its own.
_naming = threading.Lock()
_given_out: set[Path] = set()


class SweepDirectory:
    """The paths in a sweep's directory. Merges and campaigns name their tables alike."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.journal = path / "journal.jsonl"
        self.attempts = path / "attempts"
        self.dataset = path / "dataset.csv"
        self.shapes = path / "shapes.csv"
        self.verdicts = path / "verdicts.csv"
        self.attempts_table = path / "attempts.csv"
        self.summary = path / "summary.csv"  # Only where there are several sweeps.
        self.report = path / "report.html"
        self.tables_stamp = path / ".tables.json"  # What the tables were made from.
        self.lessons = path / ".lessons.json"  # What later sweeps learn from the journal.
        self.last_run = path / ".last-run"  # When it last began or resumed, as `later_than` says.
        self.import_warnings = path / "warnings.txt"
        self.merged_sweeps = path / "merged-sweeps"
        self.debug_log = path / "sweeper-debug.log"
        self.output_log = path / "sweeper-output.log"  # What a sweep prints once it has detached.
        self.stop_file = path / "no-resume"
        self.simulated_board = path / "simulated-board"

    def __str__(self) -> str:
        return str(self.path)

    @property
    def results(self) -> tuple[Path, ...]:
        """What new results must never replace."""
        tables = (self.dataset, self.shapes, self.verdicts, self.attempts_table, self.summary)
        return (self.journal, self.merged_sweeps, self.attempts, *tables, self.report)

    @property
    def has_tables(self) -> bool:
        return self.dataset.is_file() and self.verdicts.is_file()

    def attempt(self, number: int) -> AttemptFolder:
        return AttemptFolder(self.attempts / f"{number:04d}")

    def way_out(self, metrics: tuple[str, ...], name: str) -> Path:
        """Give the path of a config that collects these metrics although they failed."""
        stem = re.sub(r"[^\w.]+", "-", "+".join(metrics))[:100]
        return self.path / f"{stem}-{name}"


class AttemptFolder:
    """The paths in an attempt's folder. A file that would be empty is never written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.command = path / "command.txt"
        self.log = path / LOG_NAME
        self.stdout = path / "stdout.txt"
        self.stderr = path / "stderr.txt"
        self.kernel_log = path / "kernel-log.txt"
        self.wall_time = path / "wall-time.txt"  # This and the next two are a plain run's.
        self.sensors = path / "sensors.csv"
        self.slow_captures = path / "slow-captures.txt"
        self.reset_reason = path / "reset-reason.txt"
        self.pstore = path / "pstore.txt"

    def logs(self) -> list[Path]:
        """The profiler's logs: one, or one for each process that it followed."""
        return sorted(self.path.glob(LOG_PATTERN))


def later_than(times: Iterable[float], now: float) -> float:
    """Give `now`, or the instant after the last of these times if the clock has jumped back."""
    return round(max([now, *(each + 0.001 for each in times if math.isfinite(each))]), 3)


def new_directory(is_simulated: bool) -> Path:
    """A path under logs/ that is free, named for the present time."""
    stem = time.strftime("%Y%m%d-%H%M%S") + ("-simulated" if is_simulated else "")
    path, number = LOGS / stem, 1
    with _naming:
        while path.exists() or path.absolute() in _given_out:
            number += 1
            path = LOGS / f"{stem}-{number}"
        _given_out.add(path.absolute())
    return path
