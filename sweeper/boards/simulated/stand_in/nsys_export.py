"""The SQLite file that the stand-in nsys exports: the real tables, the private ones included."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing
from itertools import groupby
from typing import Any

from .state import Json

_ACTIVITY = "CUPTI_ACTIVITY_KIND_"
_HOST_TO_DEVICE, _DEVICE_TO_HOST = 1, 2
_PAGEABLE, _DEVICE = 0, 2
_PUSHED_RANGE = 59
_INFO, _WARNING = 1, 2
_API_VERSIONS = {"cudaLaunchKernel": "_v7000", "cudaGraphLaunch": "_v10000"}
_SHAPE = ("gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ")


def write_export(
    path: str, board: Json, workload: list[str], pid: int, options: dict[str, str]
) -> None:
    traced = options.get("--trace", "cuda,nvtx").split(",")
    spans = [
        span for span in board["spans"] if ("nvtx" if span["side"] == "nvtx" else "cuda") in traced
    ]
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        export = _ExportWriter(database, pid)
        export.add_session(board["gpu"], board["device"], workload)
        hides_nodes = options.get("--cuda-graph-trace", "graph") == "graph"
        for span in _with_whole_graphs(spans) if hides_nodes else spans:
            export.add_span(span)
        if not any(span["side"] == "api" for span in spans):
            export.say(_WARNING, "No CUDA events collected. Does the process use CUDA?")


def _with_whole_graphs(spans: list[Json]) -> list[Json]:
    nodes = (span for span in spans if span.get("in_graph"))
    graphs = []
    for _, together in groupby(nodes, lambda span: span["id"]):
        members = list(together)
        first, last = members[0], members[-1]
        duration_ns = last["start_ns"] + last["duration_ns"] - first["start_ns"]
        graphs.append({**first, "side": "graph", "duration_ns": duration_ns})
    return [span for span in spans if not span.get("in_graph")] + graphs


class _ExportWriter:
    """Adds rows to the export. As in a real one, a table is made with its first row."""

    def __init__(self, database: sqlite3.Connection, pid: int) -> None:
        self._database = database
        self._process = 1 << 48 | pid << 24
        self._thread = self._process | pid
        self._strings: dict[str, int] = {}
        database.execute("CREATE TABLE StringIds (id INTEGER NOT NULL PRIMARY KEY, value TEXT)")

    def add_session(self, gpu: Json, device: str, workload: list[str]) -> None:
        described = {"chipName": gpu["chip"].upper(), "smCount": gpu["sms"]}
        self._add("TARGET_INFO_GPU", id=0, cuDevice=0, name=device, **described)
        self._add("META_DATA_CAPTURE", name="PROCESS_0:COMMAND", value=workload[0])
        for number, word in enumerate(workload[1:]):
            self._add("META_DATA_CAPTURE", name=f"PROCESS_0:ARGUMENT_{number}", value=word)
        for name, value in os.environ.items():
            variable = f"{name}={value}"
            self._add("META_DATA_CAPTURE", name="PROCESS_0:ENVIRONMENT_VARIABLE", value=variable)
        self._add("TARGET_INFO_SYSTEM_ENV", name="DeviceEnvironment", value=str(dict(os.environ)))
        for pid, name in enumerate(("systemd", "sshd", "nvargus-daemon"), 1):
            self._add("PROCESSES", globalPid=1 << 48 | pid << 24, pid=pid, name=name)
            self._add("ThreadNames", nameId=self._id_of(name), globalTid=1 << 48 | pid << 24 | pid)
        self.say(_INFO, "Profiling has started.")

    def say(self, severity: int, text: str) -> None:
        self._add("DIAGNOSTIC_EVENT", timestamp=0, severity=severity, text=text)

    def add_span(self, span: Json) -> None:
        name, times = span["name"], _times(span)
        if span["side"] == "nvtx":
            unset = {"textId": None, "domainId": 0, "globalTid": self._thread}
            self._add("NVTX_EVENTS", **times, eventType=_PUSHED_RANGE, text=name, **unset)
        elif span["side"] == "api":
            name += _API_VERSIONS.get(name, "_v3020") if name.startswith("cuda") else ""
            call = {"correlationId": span["id"], "nameId": self._id_of(name), "returnValue": 0}
            self._add(_ACTIVITY + "RUNTIME", **times, globalTid=self._thread, **call)
        elif span["side"] == "graph":
            self._add_work("GRAPH_TRACE", span, graphId=1, graphExecId=2)
        elif "bytes" in span:
            kinds = (_DEVICE_TO_HOST, _DEVICE, _PAGEABLE)
            if "HtoD" in name:
                kinds = (_HOST_TO_DEVICE, _PAGEABLE, _DEVICE)
            columns = dict(zip(("copyKind", "srcKind", "dstKind"), kinds))
            self._add_work("MEMCPY", span, bytes=span["bytes"], **columns)
        else:
            self._add_work(
                "KERNEL",
                span,
                demangledName=self._id_of(span["demangled"]),
                shortName=self._id_of(span["function"]),
                mangledName=self._id_of(span["mangled"]),
                **dict(zip(_SHAPE, span["shape"])),
                graphNodeId=span["id"] if span["in_graph"] else None,
            )

    def _add_work(self, kind: str, span: Json, **columns: Any) -> None:
        place = {"deviceId": 0, "contextId": 1, "streamId": span.get("stream", 7)}
        origin = {"correlationId": span["id"], "globalPid": self._process}
        self._add(_ACTIVITY + kind, **_times(span), **place, **origin, **columns)

    def _id_of(self, text: str) -> int:
        if text not in self._strings:
            self._strings[text] = len(self._strings)
            self._add("StringIds", id=self._strings[text], value=text)
        return self._strings[text]

    def _add(self, table: str, **row: Any) -> None:
        columns = ", ".join(f'"{name}"' for name in row)
        values = [_storable(value) for value in row.values()]
        self._database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        self._database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", values)


def _times(span: Json) -> dict[str, int]:
    return {"start": span["start_ns"], "end": span["start_ns"] + span["duration_ns"]}


def _storable(value: object) -> object:
    return os.fsencode(value).decode(errors="replace") if isinstance(value, str) else value
