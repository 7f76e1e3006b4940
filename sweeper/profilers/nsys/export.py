"""Turn nsys's SQLite export into a log, in the form that `nsys stats` gives its CSV traces.

The export also holds the environment, the workload's output and a list of every process on the
board. Only the columns that are named here reach the log.
"""

from __future__ import annotations

import csv
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import IO, Any, Callable, Iterator, Sequence

from sweeper.profilers.base import UnreadableReport
from sweeper.profilers.nsys import messages, names
from sweeper.text.words import counted

_SIGNATURE = b"SQLite format 3\0"

_KERNELS, _COPIES, _MEMSETS, _GRAPHS, _CALLS = (
    f"CUPTI_ACTIVITY_KIND_{kind}"
    for kind in ("KERNEL", "MEMCPY", "MEMSET", "GRAPH_TRACE", "RUNTIME")
)
_RANGES = "NVTX_EVENTS"
_PUSHED_RANGE, _STARTED_RANGE, _NEW_DOMAIN = 59, 60, 75  # Values of its `eventType`.
_WARNING, _ERROR = 2, 3
_SHAPE = ("gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ")

_TIMES = ("Start (ns)", "Duration (ns)")
_GPU_HEADER = (
    *(*_TIMES, "CorrId", "Pid", "Device", "Strm", "Bytes (B)"),
    *("GrdX", "GrdY", "GrdZ", "BlkX", "BlkY", "BlkZ", "Name"),
)
_API_HEADER = (*_TIMES, "CorrId", "Pid", "Tid", "Result", "Name")
_RANGE_HEADER = (*_TIMES, "Pid", "Tid", "Style", "Name")

Row = Sequence[Any]


def is_export(path: Path) -> bool:
    """Whether a file is an export of nsys's, even one cut short.

    nvprof's reports are SQLite too.
    """
    with path.open("rb") as file:
        start = file.read(2**16)
    if not start.startswith(_SIGNATURE):
        return False
    try:
        with _opened(path) as database:
            return ("StringIds",) in database.execute("SELECT name FROM sqlite_master")
    except sqlite3.Error:
        return b"StringIds" in start


def write_log(export: Path, log: IO[str]) -> None:
    try:
        with _opened(export) as database:
            database.text_factory = _one_line
            _ExportReader(database).write(log)
    except sqlite3.Error as error:
        raise UnreadableReport(f"the export is cut short or damaged ({error}).") from error


class _ExportReader:
    """Reads an export's tables.

    A table that would be empty is absent, and older releases lack some columns.
    """

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        listed = database.execute(
            "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c"
            " WHERE m.type = 'table'"
        )
        self._columns = set(listed)
        if ("StringIds", "value") not in self._columns:
            raise UnreadableReport("it has no StringIds table, so nsys did not export it.")
        self._untimed = 0

    def write(self, log: IO[str]) -> None:
        log.write(messages.line(messages.COMMAND, self._command()))
        tables = [
            (_GPU_HEADER, self._gpu_work()),
            (_API_HEADER, self._calls()),
            (_RANGE_HEADER, self._ranges()),
        ]
        writer = csv.writer(log, lineterminator="\n")
        for header, rows in tables:
            writer.writerow(header)
            writer.writerows(self._timed(rows))
        log.writelines(self._messages())

    def _gpu_work(self) -> Iterator[Row]:
        gpus = dict(self._select("TARGET_INFO_GPU", "cuDevice|id", "name"))
        common = ("start", "end", "correlationId", "globalPid", "deviceId", "streamId", "bytes")
        sources: list[tuple[str, str, Callable[[Any], str]]] = [
            (_KERNELS, "@demangledName|shortName|name", lambda name: name or "(unnamed kernel)"),
            (_COPIES, "copyKind", names.copy),
            (_MEMSETS, "memKind", lambda _: names.MEMSET),
            (_GRAPHS, "graphId", names.graph),
        ]
        for table, detail, name_of in sources:
            for row in self._select(table, *common, *_SHAPE, detail):
                start, end, correlation, process, number, *rest = row
                device = f"{gpus.get(number) or names.UNNAMED_GPU} ({number})"
                yield start, end, correlation, _pid(process), device, *rest[:-1], name_of(rest[-1])

    def _calls(self) -> Iterator[Row]:
        columns = ("start", "end", "correlationId", "globalTid", "returnValue", "@nameId")
        for start, end, correlation, thread, result, name in self._select(_CALLS, *columns):
            yield start, end, correlation, _pid(thread), _tid(thread), result, name or "(unnamed)"

    def _ranges(self) -> Iterator[Row]:
        """Give the NVTX ranges.

        A range that was open when tracing stopped lasts to the end of the trace.
        """
        columns = ("eventType", "start", "end", "globalTid", "domainId", "text", "@textId")
        last, domains = self._last_time(), {}
        for kind, start, end, thread, domain, text, known in self._select(_RANGES, *columns):
            name, process = known or text or "(unnamed)", _pid(thread)
            if kind == _NEW_DOMAIN:
                domains[process, domain] = f"{name}:"
            elif kind in (_PUSHED_RANGE, _STARTED_RANGE):
                style = "PushPop" if kind == _PUSHED_RANGE else "StartEnd"
                name = f"{domains.get((process, domain), ':')}{name}"
                yield start, last if end is None else end, process, _tid(thread), style, name

    def _timed(self, rows: Iterator[Row]) -> Iterator[Row]:
        for start, end, *rest in rows:
            if isinstance(start, int) and isinstance(end, int) and start <= end:
                yield start, end - start, *rest
            else:
                self._untimed += 1

    def _messages(self) -> Iterator[str]:
        events = self._select("DIAGNOSTIC_EVENT", "severity", "text")
        said = (str(text) for severity, text in events if severity in (_WARNING, _ERROR))
        worth_telling = messages.worth_telling(said)
        if not any(map(self._count, (_KERNELS, _COPIES, _MEMSETS, _GRAPHS, _CALLS))):
            yield messages.line(messages.EMPTY, " ".join([messages.NO_CUDA, *worth_telling]))
            return
        remarks = [f"nsys warned: {text}" for text in worth_telling]
        if self._untimed:
            remarks.append(f"Left out for lack of a start or end: {counted(self._untimed, 'row')}.")
        if self._count(_GRAPHS):
            remarks.append(messages.WHOLE_GRAPHS)
        yield from (messages.line(messages.REMARK, text) for text in remarks)

    def _command(self) -> str:
        """Read the workload's command line, and not the environment that shares its table."""
        wanted = ("PROCESS_0:COMMAND", "PROCESS_0:ARGUMENT_")
        rows = self._select("META_DATA_CAPTURE", "name", "value")
        return shlex.join(str(value) for name, value in rows if str(name).startswith(wanted))

    def _last_time(self) -> int:
        tables = (_KERNELS, _COPIES, _MEMSETS, _GRAPHS, _CALLS, _RANGES)
        times = (
            self._database.execute(f"SELECT max(coalesce(end, start)) FROM {table}").fetchone()[0]
            for table in tables
            if (table, "end") in self._columns
        )
        return max((each for each in times if isinstance(each, int)), default=0)

    def _count(self, table: str) -> int:
        if (table, "start") not in self._columns:
            return 0
        return int(self._database.execute(f"SELECT count(*) FROM {table}").fetchone()[0])

    def _select(self, table: str, *columns: str) -> Iterator[Any]:
        """Select columns, with NULL for any that is absent.

        `a|b` is whichever of two columns exists, and `@a` the string whose id is in `a`.
        """
        terms = [self._term(table, column) for column in columns]
        if set(terms) != {"NULL"}:
            yield from self._database.execute(f"SELECT {', '.join(terms)} FROM {table} t")

    def _term(self, table: str, column: str) -> str:
        present = [name for name in column.lstrip("@").split("|") if (table, name) in self._columns]
        if not present:
            return "NULL"
        term = f't."{present[0]}"'
        return f"(SELECT value FROM StringIds WHERE id = {term})" if column[0] == "@" else term


def _opened(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True))


def _one_line(text: bytes) -> str:
    return " ".join(text.decode(errors="replace").replace("\0", " ").split())


def _pid(global_id: object) -> int | None:
    return (global_id >> 24) & 0xFFFFFF if isinstance(global_id, int) else None


def _tid(global_id: object) -> int | None:
    return global_id & 0xFFFFFF if isinstance(global_id, int) else None
