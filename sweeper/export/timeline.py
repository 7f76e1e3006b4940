"""The trace as Chrome trace JSON, which Perfetto and chrome://tracing open."""

from __future__ import annotations

import heapq
import json
from itertools import chain, count, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Dict, Iterable, Iterator, NamedTuple

from sweeper import durable
from sweeper.analysis.trace import Recording, read_trace
from sweeper.errors import InputError
from sweeper.large_tables.order import in_order
from sweeper.large_tables.spool import Spool
from sweeper.profilers.readings import Side, Span
from sweeper.results.sweep import Sweep
from sweeper.version import __version__

Event = Dict[str, Any]


class _Point(NamedTuple):
    """Where a slice begins."""

    pid: int
    tid: int
    start_ns: int

    def event(self, phase: str, **fields: Any) -> Event:
        return {"ph": phase, "pid": self.pid, "tid": self.tid, "ts": self.start_ns / 1000, **fields}


class _Slice(NamedTuple):
    span: Span
    point: _Point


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
        "tracer": str(sweep.setup.tracer or sweep.setup.tool),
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
        self._track_ids = count(1)
        self._flow_ids = count(1)

    def events(self, recording: Recording, remarks: list[str]) -> Iterator[Event]:
        suffix = f" ({', '.join(remarks)})" if remarks else ""
        names: dict[int, list[Event]] = {}  # By the place of the first slice that needs them.
        slices: Spool[_Slice] = Spool()
        # The API's spans come first, so that each piece of GPU work finds its call.
        for process, in_process in groupby(_by_track(recording), _process_of):
            pid = next(self._track_ids)
            names[len(slices)] = [_name("process", pid, pid, process + suffix)]
            for (side, track), spans in groupby(in_process, _track_of):
                assign_lanes = _in_nested_lanes if side is Side.NVTX else _in_lanes
                in_lanes = assign_lanes(spans)
                for lane, placed in groupby(in_order(in_lanes, itemgetter(0)), itemgetter(0)):
                    tid = next(self._track_ids)
                    thread = f"{track} (overlapping)" if lane else track
                    names.setdefault(len(slices), []).append(_name("thread", pid, tid, thread))
                    slices.extend(
                        _Slice(span, _Point(pid, tid, _ns(span.start_s))) for _, span in placed
                    )
        launches = in_order(_launches(slices))
        launch = next(launches, None)
        for place, piece in enumerate(slices):
            yield from names.get(place, ())
            yield _slice_event(piece)
            if launch and launch[0] == place:
                flow = {"id": next(self._flow_ids), "name": "launch", "cat": "launch"}
                yield launch[1].event("s", **flow)
                yield piece.point.event("f", bp="e", **flow)
                launch = next(launches, None)


def _slice_event(piece: _Slice) -> Event:
    span = piece.span
    details: dict[str, Any] = {}
    if span.correlation is not None:
        details["correlation"] = span.correlation
    if span.size_bytes is not None:
        details["bytes"] = span.size_bytes
    if span.grid:
        details.update(grid=span.grid, block=span.block)
    return piece.point.event(
        "X",
        dur=_ns(span.duration_s) / 1000,
        name=span.name,
        cat=span.side.value,
        args=details,
    )


def _name(kind: str, pid: int, tid: int, name: str) -> Event:
    return {"ph": "M", "pid": pid, "tid": tid, "name": f"{kind}_name", "args": {"name": name}}


def _process_of(span: Span) -> str:
    name = f"GPU: {span.device}" if span.device else "CPU"
    return f"{name}, pid {span.process}" if span.process else name


def _track_of(span: Span) -> tuple[Side, str]:
    if span.device:
        return span.side, f"Stream {span.stream}".strip()
    name = "NVTX" if span.side is Side.NVTX else "CUDA API"
    return span.side, f"{name}, thread {span.stream}" if span.stream else name


def _by_track(recording: Recording) -> Iterator[Span]:
    """Sort the spans by process and track, in the order of their appearance, and then by time."""
    processes: dict[str, int] = {}
    tracks: dict[tuple[int, Side, str], int] = {}

    def place_of(span: Span) -> tuple[int, int, float, float]:
        process = processes.setdefault(_process_of(span), len(processes))
        track = tracks.setdefault((process, span.side, span.stream), len(tracks))
        return process, track, span.start_s, -span.duration_s

    return in_order(chain(recording.ranges, recording.api, recording.gpu), place_of)


def _in_nested_lanes(spans: Iterable[Span]) -> Iterator[tuple[int, Span]]:
    """Give each range a lane, which it shares only with ranges that contain it or end before it."""
    lanes: list[list[int]] = []  # For each, when its open ranges end, the outermost first.
    for span in spans:
        start_ns = _ns(span.start_s)
        end_ns = start_ns + _ns(span.duration_s)
        for lane in count():
            if lane == len(lanes):
                lanes.append([])
            ends = lanes[lane]
            while ends and ends[-1] <= start_ns:
                ends.pop()
            if not ends or end_ns <= ends[-1]:
                ends.append(end_ns)
                yield lane, span
                break


def _in_lanes(spans: Iterable[Span]) -> Iterator[tuple[int, Span]]:
    """Give each span the first free lane, because Perfetto cannot draw overlaps on one track."""
    taken: list[tuple[int, int]] = []  # A heap of when each lane comes free.
    free: list[int] = []
    for span in spans:
        start_ns = _ns(span.start_s)
        while taken and taken[0][0] <= start_ns:
            heapq.heappush(free, heapq.heappop(taken)[1])
        lane = heapq.heappop(free) if free else len(taken)
        heapq.heappush(taken, (start_ns + _ns(span.duration_s), lane))
        yield lane, span


def _launches(slices: Iterable[_Slice]) -> Iterator[tuple[int, _Point]]:
    """The place of each piece of GPU work that an API call started, and where that call begins."""
    correlated = (
        (span.correlation, place, span.side is Side.API, span.process, point)
        for place, (span, point) in enumerate(slices)
        if span.correlation is not None
    )
    for _, together in groupby(in_order(correlated), itemgetter(0)):
        calls: dict[int, _Point] = {}  # Each process counts its own ids.
        for _, place, is_call, process, point in together:
            if is_call:
                calls[process] = point
            elif process in calls:
                yield place, calls[process]
            elif not process and len(calls) == 1:  # `nsys stats` names no process on the GPU.
                yield place, next(iter(calls.values()))


def _ns(seconds: float) -> int:
    return round(seconds * 1e9)
