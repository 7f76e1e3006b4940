"""Read what an attempt left in its folder. The runner and the results share this one reading."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import IO, Iterable, Iterator, Sequence

from sweeper.journal.directory import AttemptFolder
from sweeper.model.attempt import Attempt
from sweeper.profilers import averages
from sweeper.profilers.base import Collected, Profiler
from sweeper.profilers.output.lines import split_log
from sweeper.profilers.readings import Reading
from sweeper.version import __version__

_PIECE_CHARS = 2**20


def log_stamp(logs: Iterable[Path]) -> str:
    """A text that changes when reading these logs again might give another result."""
    return f"{__version__}:{sum(log.stat().st_size for log in logs)}"


def lines_of(path: Path) -> Iterator[str]:
    """A captured file's lines, the very long ones in pieces. Without output there is no file."""
    if path.is_file():
        with _opened(path) as file:
            while piece := file.readline(_PIECE_CHARS):
                yield from piece.splitlines()


def log_lines(path: Path) -> Iterator[str]:
    """A log's lines for a parser, which must know whether a freeze cut the last one short."""
    if path.is_file():
        with _opened(path) as file:
            yield from split_log(file)


def _opened(path: Path) -> IO[str]:
    return path.open(encoding="utf-8", errors="replace")


def read_logs(profiler: Profiler, folder: AttemptFolder) -> list[Reading]:
    """What the profiler logged of each process that it followed."""
    return [part.flushed() for path in folder.logs() for part in profiler.read(log_lines(path))]


def joined(profiler: Profiler, parts: Iterable[Reading]) -> Reading:
    """Join the readings of several processes into one."""
    whole = Reading(profiler.name)
    for part in parts:
        whole.values.extend(part.values)
        whole.gaps.extend(part.gaps)
        whole.timings.extend(part.timings)
        whole.spans.extend(part.spans)
        whole.rules.extend(part.rules)
        whole.diagnoses.extend(part.diagnoses)
        whole.unread.extend(part.unread)
        whole.remarks.extend(part.remarks)
        whole.gpus |= part.gpus
        whole.capabilities |= part.capabilities
        whole.descriptions.update(part.descriptions)
    return whole


def trace_limit(profiler: Profiler, attempt: Attempt, workload: Sequence[str]) -> str:
    """The seconds after which the attempt's command ends its trace; empty if it sets none."""
    options = attempt.command[: -len(workload) or None]
    words = (part for word in options for part in word.split("=", 1))
    for word in words:
        if word and word == profiler.trace_limit_flag:
            return next(words, "")
    return ""


def reached_trace_limit(profiler: Profiler, attempt: Attempt, workload: Sequence[str]) -> str:
    """Give the attempt's `trace_limit` if it lasted so long, or else an empty text."""
    limit = trace_limit(profiler, attempt, workload)
    with suppress(ValueError):
        if 0 < float(limit) <= attempt.duration_s:
            return limit
    return ""


def collected_from(
    profiler: Profiler, reading: Reading, metrics: Sequence[str], per_launch: bool
) -> Iterator[Collected]:
    shaped = averages.renumbered(reading.values) if per_launch else averages.means(reading.values)
    return profiler.collected(metrics, shaped)
