"""The bytes that were copied each way. They move between buffers, and are no cache traffic."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from sweeper.analysis.times import TimeSummary
from sweeper.analysis.trace import Trace

_COPY = re.compile(r"\[CUDA (?P<unified>Unified Memory )?[Mm]emcpy ?(?P<way>\w*)\]")
_PLACES = {"H": "host", "D": "device", "A": "array", "P": "peer"}


class Copies(NamedTuple):
    direction: str  # "host to device".
    calls: int
    time_s: float
    size_bytes: int | None  # Only a trace tells it.
    sized_calls: int  # Those that it is the sum of. A trace can end before the workload does.


def copies(summary: TimeSummary, trace: Trace) -> list[Copies]:
    """One row for each direction, the longest first."""
    rows = {row.name: row for row in summary.gpu if _COPY.fullmatch(row.name)}
    if not rows:
        return []
    sizes: Counter[str] = Counter()
    sized: Counter[str] = Counter()
    for recording in trace.recordings:
        for span in recording.gpu:
            if span.name in rows and span.size_bytes is not None:
                sizes[span.name] += span.size_bytes
                sized[span.name] += 1
    return [
        Copies(_direction(name), row.calls, row.total_s, sizes.get(name), sized[name])
        for name, row in rows.items()
    ]


def _direction(name: str) -> str:
    parts = _COPY.fullmatch(name)
    assert parts
    way = " to ".join(_PLACES.get(place, place) for place in parts["way"].split("to"))
    return (way or "unknown direction") + (", unified" if parts["unified"] else "")
