"""Read what an attempt left in its folder. The runner and the results share this one reading."""

from __future__ import annotations

from pathlib import Path
from typing import Iterable, Iterator, Sequence

from sweeper.journal.directory import AttemptFolder
from sweeper.profilers import summary
from sweeper.profilers.base import Collected, Profiler
from sweeper.profilers.output.lines import split_log
from sweeper.profilers.readings import Reading
from sweeper.version import __version__


def log_stamp(logs: Iterable[Path]) -> str:
    """A text that changes when reading these logs again might give another result."""
    return f"{__version__}:{sum(log.stat().st_size for log in logs)}"


def lines_of(path: Path) -> list[str]:
    """A captured file's lines. An attempt that printed nothing leaves no file."""
    return _text_of(path).splitlines()


def log_lines(path: Path) -> list[str]:
    """A log's lines for a parser, which must know whether a freeze cut the last one short."""
    return split_log(_text_of(path))


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def read_logs(profiler: Profiler, folder: AttemptFolder) -> Reading:
    """All that the profiler logged, over every process that it followed."""
    whole = Reading(profiler.name)
    for path in folder.logs():
        for part in profiler.read(log_lines(path)):
            whole.values += part.values
            whole.gaps += part.gaps
            whole.timings += part.timings
            whole.spans += part.spans
            whole.diagnoses += part.diagnoses
            whole.unread += part.unread
            whole.descriptions.update(part.descriptions)
    return whole


def collected_from(
    profiler: Profiler, reading: Reading, metrics: Sequence[str], per_launch: bool
) -> Iterator[Collected]:
    shape = summary.renumbered if per_launch else summary.means
    return profiler.collected(metrics, shape(reading.values))
