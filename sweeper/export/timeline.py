"""The trace as Chrome trace JSON, which Perfetto and chrome://tracing open."""

from __future__ import annotations

import heapq
import itertools
import json
from pathlib import Path
from typing import Any, Dict, Iterable, Iterator, NamedTuple

from sweeper import durable
from sweeper.analysis.trace import Recording, read_trace
from sweeper.errors import InputError
from sweeper.profilers.readings import Side, Span
from sweeper.results.sweep import Sweep
from sweeper.version import __version__

Event = Dict[str, Any]


class _Slice(NamedTuple):
    span: Span
    start_ns: int
    end_ns: int
    pid: int
    tid: int

    def event(self, phase: str, **fields: Any) -> Event:
        return {"ph": phase, "pid": self.pid, "tid": self.tid, "ts": self.start_ns / 1000, **fields}


def write_timeline(sweep: Sweep, path: Path) -> list[str]:
    """Write the file, and give the warnings that its reader needs. They are in the file too."""
    trace = read_trace(sweep)
    notes = list(map(str, trace.notes))
    if not trace.recordings:
        raise InputError(f"{sweep.directory} has no trace to export.", notes[0])
    identity = sweep.setup.identity
    about = {
        "generator": f"sweeper {__version__}",
        "board": str(identity),
        "workload": sweep.setup.workload.label,
        "simulated": identity.simulated,
        "aligned": trace.has_both,
        "notes": notes,
    }
    remarks = ["simulated"] if identity.simulated else []
    if trace.is_apart:
        remarks.append("not aligned: its own zero")
    has_processes = len(trace.recordings) > 1 and not trace.is_apart
    timeline = _Timeline()
    with durable.replacing(path) as file:
        file.write(f'{{"displayTimeUnit":"ns","otherData":{json.dumps(about)},"traceEvents":[')
        separator = "\n"
        for number, recording in enumerate(trace.recordings, 1):
            process = [f"process {number}"] if has_processes else []
            for event in timeline.events(recording, process + remarks):
                file.write(separator + json.dumps(event, separators=(",", ":")))
                separator = ",\n"
        file.write("\n]}\n")
    return notes


class _Timeline:
    """Hands out ids. The CPU and each device are a process, and each stream is a thread."""

    def __init__(self) -> None:
        self._track_ids = itertools.count(1)
        self._flow_ids = itertools.count(1)

    def events(self, recording: Recording, remarks: list[str]) -> Iterator[Event]:
        suffix = f" ({', '.join(remarks)})" if remarks else ""
        calls: dict[int | None, _Slice] = {}
        # The API's spans come first, so that each piece of GPU work finds its call.
        for device, on_device in _grouped(recording.api + recording.gpu, "device").items():
            pid = next(self._track_ids)
            yield _name("process", pid, pid, (f"GPU: {device}" if device else "CPU") + suffix)
            for stream, spans in _grouped(on_device, "stream").items():
                track = f"Stream {stream}".strip() if device else "CUDA API"
                for lane, placed in enumerate(_lanes(spans)):
                    tid = next(self._track_ids)
                    yield _name("thread", pid, tid, f"{track} (overlapping)" if lane else track)
                    for each in placed:
                        yield from self._slice_events(_Slice(*each, pid, tid), calls)

    def _slice_events(self, piece: _Slice, calls: dict[int | None, _Slice]) -> Iterator[Event]:
        span = piece.span
        details = {"correlation": span.correlation, "bytes": span.size_bytes}
        yield piece.event(
            "X",
            dur=(piece.end_ns - piece.start_ns) / 1000,
            name=span.name,
            cat=span.side.value,
            args={key: value for key, value in details.items() if value is not None},
        )
        if span.correlation is None:
            return
        if span.side is Side.API:
            calls[span.correlation] = piece
        elif span.correlation in calls:
            flow = {"id": next(self._flow_ids), "name": "launch", "cat": "launch"}
            yield calls[span.correlation].event("s", **flow)
            yield piece.event("f", bp="e", **flow)


def _name(kind: str, pid: int, tid: int, name: str) -> Event:
    return {"ph": "M", "pid": pid, "tid": tid, "name": f"{kind}_name", "args": {"name": name}}


def _grouped(spans: Iterable[Span], field: str) -> dict[str, list[Span]]:
    groups: dict[str, list[Span]] = {}
    for span in spans:
        groups.setdefault(getattr(span, field), []).append(span)
    return groups


def _lanes(spans: list[Span]) -> list[list[tuple[Span, int, int]]]:
    """Perfetto cannot draw slices that overlap on a track, and nvprof names no CPU thread."""
    lanes: list[list[tuple[Span, int, int]]] = []
    taken: list[tuple[int, int]] = []  # A heap of when each lane comes free.
    free: list[int] = []
    for span in sorted(spans, key=lambda span: span.start_s):
        start_ns = round(span.start_s * 1e9)
        end_ns = start_ns + round(span.duration_s * 1e9)
        while taken and taken[0][0] <= start_ns:
            heapq.heappush(free, heapq.heappop(taken)[1])
        lane = heapq.heappop(free) if free else len(lanes)
        if lane == len(lanes):
            lanes.append([])
        lanes[lane].append((span, start_ns, end_ns))
        heapq.heappush(taken, (end_ns, lane))
    return lanes
