"""How long a sweep has run."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, NamedTuple

from sweeper import stored

_LONGEST_GAP_S = 24 * 3600  # Between two records. Any more is a clock that jumped.
# After these the sweep is not at work: in a lab, it may wait hours for its turn.
_BEFORE_IDLING = ("sweep", "resume", "stop")
_OF_A_TEARDOWN = ("hook", "hook_end", "wait")  # After a stop. It may wait for the next resume.


class Elapsed(NamedTuple):
    total_s: float  # Over all of its runs, without the time between them.
    last_run_s: float


@dataclass(frozen=True)
class _TimedRecord:
    type: str
    time: float
    duration_s: float = 0.0
    downtime_s: float = 0.0


def elapsed(journal: Path, until: float | None) -> Elapsed:
    """Add up the time between records, and for a running sweep `until` the present."""
    total_s = last_run_s = 0.0
    previous = _TimedRecord("sweep", 0.0)
    for line in _records(journal, until):
        if previous.type == "stop" and line.type in _OF_A_TEARDOWN:
            continue
        gap_s = line.time - previous.time
        if line.type == "resume":
            last_run_s = 0.0
        elif previous.type in _BEFORE_IDLING:
            total_s += line.downtime_s  # A reset that ended the run before.
        else:
            is_credible = line.duration_s <= gap_s <= line.duration_s + _LONGEST_GAP_S
            step_s = gap_s if is_credible else line.duration_s
            total_s, last_run_s = total_s + step_s, last_run_s + step_s
        previous = line
    return Elapsed(total_s, last_run_s)


def _records(journal: Path, until: float | None) -> Iterator[_TimedRecord]:
    with suppress(OSError), journal.open("rb") as file:
        for text in file:
            with suppress(stored.Malformed):  # The history reports a damaged line.
                yield stored.restore(_TimedRecord, stored.parse(text.rpartition(b"\0")[2]))
    if until is not None:
        yield _TimedRecord("now", until)
