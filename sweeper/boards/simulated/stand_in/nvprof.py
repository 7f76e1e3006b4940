"""A stand-in for nvprof. It runs the workload, and prints the invented values in board.json."""

from __future__ import annotations

import json
import os
import re
import signal
import sys
import time
from typing import Iterator, NoReturn, Sequence

from .faults import Faults
from .replay import passes_for, replay_launch
from .state import DESCRIPTION, Json, read, write
from .workload import WorkloadProcess

_NANOSECONDS = {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1}
_LONGEST_FILTER_PARTS = (255, 255, 4095, 255)
_LEVELS = ("Idle", *["Low"] * 3, *["Mid"] * 3, *["High"] * 3, "Max")
_TRACE_COLUMNS = (
    "Start,Duration,Grid X,Grid Y,Grid Z,Block X,Block Y,Block Z,Registers Per Thread,Static SMem,"
    "Dynamic SMem,Size,Throughput,SrcMemType,DstMemType,Device,Context,Stream,Name,Correlation_ID"
)


def fail(code: int, message: str) -> NoReturn:
    print(f"======== Error: {message}", file=sys.stderr)
    sys.exit(code)


class NvprofCommandLine:
    """A command line, and the launches and metrics that it asks for."""

    def __init__(self, words: list[str], board: Json) -> None:
        self.options: dict[str, str] = {}
        self.asked: list[tuple[str, str]] = []
        self.filters: list[str] = []
        while words and words[0].startswith("-"):
            word = words.pop(0)
            if word == "--":
                break
            if word in board["options"]["switches"]:
                self._take(board["options"]["switches"][word], "", board)
            elif word not in board["options"]["valued"]:
                fail(5, f"Encountered invalid option : {word}")
            elif not words:
                fail(6, f"Missing argument for option : {word}")
            else:
                self._take(board["options"]["valued"][word], words.pop(0), board)
        self.workload = words
        self.replay = self.options.get("replay-mode", "kernel")
        launches = [span for span in board["spans"] if "launch" in span]
        self.misses_the_child = board["in_child"] and "profile-child-processes" not in self.options
        kept: set[int] = set()
        for kernels in self.filters or [""]:
            kept.update(admitted(launches, kernels))
        self.launches = {} if self.misses_the_child else {i: launches[i] for i in sorted(kept)}

    def _take(self, option: str, value: str, board: Json) -> None:
        self.options[option] = value
        if option == "analysis-metrics":
            option, value = "metrics", "all"
        if option in ("metrics", "events"):
            kind = option[:-1]
            names = board["catalog"][kind] if value == "all" else value.split(",")
            self.asked += [(kind, name) for name in names if (kind, name) not in self.asked]
            self.filters.append(self.options.get("kernels", ""))  # It governs what follows it.


def admitted(launches: list[Json], kernels: str) -> Iterator[int]:
    """Apply --kernels, which searches the mangled name and counts each stream's launches apart."""
    parts = kernels.split(":") if kernels.count(":") == 3 else ["", "", kernels, ""]
    context, stream, name, invocation = map(compiled, parts, _LONGEST_FILTER_PARTS)
    seen: dict[tuple[str, int], int] = {}
    for index, span in enumerate(launches):
        key = span["mangled"], span["stream"]
        seen[key] = seen.get(key, 0) + 1
        numbers = ((context, 1), (stream, span["stream"]), (invocation, seen[key]))
        if name.search(span["mangled"]) and all(
            not part.pattern or part.fullmatch(str(number)) for part, number in numbers
        ):
            yield index


def compiled(part: str, longest: int) -> re.Pattern[str]:
    """Compile a part of --kernels as nvprof does.

    A long part is cut in silence, and one that does not compile then is dropped.
    """
    try:
        return re.compile(part[:longest])
    except re.error:
        if len(part) <= longest:
            fail(5, f"Encountered invalid option : {part}")
        return re.compile("")


class Printout:
    """The results of a run, as CSV or as text."""

    def __init__(self, request: NvprofCommandLine, board: Json, lost: dict[str, str]) -> None:
        self.request, self.board, self.lost = request, board, lost
        self.csv = "csv" in request.options
        self.device = f"{board['device']} (0)"
        unit = request.options.get("normalized-time-unit", "")
        self.time_unit = unit if unit in _NANOSECONDS else "us"

    def lines(self, prefix: str) -> Iterator[str]:
        options = self.request.options
        sides = [side for side in ("gpu", "api") if f"print-{side}-trace" in options]
        if not self.request.launches:
            yield f"No {'events/metrics' if self.request.asked else 'kernels'} were profiled."
        elif not self.request.asked:
            yield from self._trace(sides) if sides else self._times()
        elif "gpu" in sides:
            yield from self._per_launch()
        else:
            for kind in ("event", "metric"):
                asked = [name for each, name in self.request.asked if each == kind]
                names = [name for name in asked if name not in self.lost]
                if names:
                    yield f"{prefix}{kind.title()} result:"
                    yield from self._summary(kind, names)

    def _summary(self, kind: str, names: list[str]) -> Iterator[str]:
        is_metric = kind == "metric"
        labels = ["Metric Name", "Metric Description"] if is_metric else ["Event Name"]
        header = ["Invocations", *labels, "Min", "Max", "Avg", *([] if is_metric else ["Total"])]
        widths = [11, *[48] * len(labels), *[16] * 4]
        if self.csv:
            yield ",".join(map(quoted, ["Device", "Kernel", *header]))
        else:
            yield f"{aligned(header, widths)}\nDevice {quoted(self.device)}"
        launches = self.request.launches
        for kernel in dict.fromkeys(span["name"] for span in launches.values()):
            indexes = [index for index, span in launches.items() if span["name"] == kernel]
            if not self.csv:
                yield f"    Kernel: {kernel}"
            for name in names:
                metric = self.board["catalog"][kind][name]
                values = [metric["values"][index] for index in indexes]
                total = sum(values)
                mean = total // len(values) if isinstance(total, int) else total / len(values)
                cells = [
                    with_unit(each, metric["unit"]) for each in (min(values), max(values), mean)
                ]
                texts = [name, describe(name)] if is_metric else [name]
                row = [str(len(values)), *map(quoted, texts), *cells, str(total)][: len(header)]
                place = [quoted(self.device), quoted(kernel)]
                yield ",".join(place + row) if self.csv else aligned(row, widths)

    def _per_launch(self) -> Iterator[str]:
        names = [name for _, name in self.request.asked]
        metrics = [self.board["catalog"][kind][name] for kind, name in self.request.asked]
        units = [{"B/s": "GB/s", "level": ""}.get(each["unit"], each["unit"]) for each in metrics]
        rows = []
        for index, span in self.request.launches.items():
            place = (self.device, "1", str(span["stream"]), span["name"])
            row = [*map(quoted, place), str(span["id"])]
            for name, metric, unit in zip(names, metrics, units):
                value = with_unit(metric["values"][index], metric["unit"], scale="G")
                row.append(self.lost.get(name) or value[: len(value) - len(unit)])
            rows.append(row)
        header = ["Device", "Context", "Stream", "Kernel", "Correlation_ID", *names]
        return self._table(header, [""] * 5 + units, rows)

    def _times(self) -> Iterator[str]:
        rows = []
        for side, label in (("gpu", "GPU activities"), ("api", "API calls")):
            calls: dict[str, list[int]] = {}
            for span in self.board["spans"]:
                if span["side"] == side:
                    calls.setdefault(span["name"], []).append(span["duration_ns"])
            whole = sum(map(sum, calls.values()))
            for name, times in sorted(calls.items(), key=lambda item: -sum(item[1])):
                share, count = f"{100 * sum(times) / whole:f}", len(times)
                figures = (sum(times), sum(times) / count, min(times), max(times))
                total, *rest = map(self._time, figures)
                kind = quoted(label if self.csv else f"{label}:")
                rows.append([kind, share, total, str(count), *rest, quoted(name)])
        header = ["Type", "Time(%)", "Time", "Calls", "Avg", "Min", "Max", "Name"]
        return self._table(header, ["", "%", self.time_unit, "", *[self.time_unit] * 3, ""], rows)

    def _trace(self, sides: list[str]) -> Iterator[str]:
        spans = [span for span in self.board["spans"] if span["side"] in sides]
        rows = []
        for span in spans:
            details = [""] * 16
            if "shape" in span:
                details[:9] = [*map(str, span["shape"]), "32", "0.000000", "0"]
            if "bytes" in span:
                rate = span["bytes"] / 2**30 / span["duration_ns"] * 1e9
                ends = ['"Pageable"', '"Device"']
                if "HtoD" not in span["name"]:
                    ends.reverse()
                details[9:13] = [f"{span['bytes'] / 2**20:f}", f"{rate:f}", *ends]
            if span["side"] == "gpu":
                details[13:] = map(quoted, (self.device, "1", str(span.get("stream", 7))))
            times = map(self._time, (span["start_ns"] - spans[0]["start_ns"], span["duration_ns"]))
            rows.append([*times, *details, quoted(span["name"]), str(span["id"])])
        units = [*[self.time_unit] * 2, *[""] * 7, "KB", "B", "MB", "GB/s", *[""] * 7]
        table = [_TRACE_COLUMNS.split(","), units, *rows]
        if "gpu" not in sides:
            table = [row[:2] + row[-2:] for row in table]
        elif not self.csv:
            table = [[*row[:2], shape(row[2:5]), shape(row[5:8]), *row[8:]] for row in table]
            table[0][2:7] = ["Grid Size", "Block Size", "Regs*", "SSMem*", "DSMem*"]
        return self._table(table[0], table[1], table[2:])

    def _time(self, nanoseconds: float) -> str:
        return f"{nanoseconds / _NANOSECONDS[self.time_unit]:f}"

    def _table(self, header: list[str], units: list[str], rows: list[list[str]]) -> Iterator[str]:
        if self.csv:
            return map(",".join, [list(map(quoted, header)), units, *rows])
        rows = [[cell + unit if cell else "-" for cell, unit in zip(row, units)] for row in rows]
        widths = [max(map(len, column)) for column in zip(header, *rows)]
        if header[-1] == "Name":
            widths[-1] = 0  # A last column of names is aligned on the left.
        return (aligned(row, widths) for row in [header, *rows])


def shape(sizes: list[str]) -> str:
    return f"({' '.join(sizes)})" if sizes[0] else ""


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def aligned(cells: Sequence[str], widths: Sequence[int]) -> str:
    return "  ".join(cell.replace('"', "").rjust(width) for cell, width in zip(cells, widths))


def describe(name: str) -> str:
    return f"Simulated {name.replace('_', ' ')}"


def with_unit(value: float, unit: str, scale: str = "") -> str:
    """Print a value as nvprof does, with its unit joined on: `4.2GB/s`, `Low (1)`."""
    if unit == "level":
        return quoted(f"{_LEVELS[int(value)]} ({int(value)})")
    if unit == "B/s":
        power = " KMG".index(scale) if scale else sum(value >= 1024**n for n in (1, 2, 3))
        return f"{value / 1024**power:f}{' KMG'[power].strip()}B/s"
    return str(value) if isinstance(value, int) and not unit else f"{value:f}{unit}"


class NvprofRun:
    def __init__(self, request: NvprofCommandLine, board: Json, faults: Faults) -> None:
        self.request, self.board, self.faults = request, board, faults
        self.log, self.pid = sys.stderr, 0
        self.lost: dict[str, str] = {}  # What stands in place of a metric's value.
        self.status = 0  # The workload's exit code, or minus its signal.

    def profile(self) -> int:
        request = self.request
        self._run_workload()
        self._drop_what_cannot_be_collected()
        if request.asked and request.replay == "application":
            self._run_workload()
        elif request.asked and request.replay == "kernel":
            self._say(
                "Some kernel(s) will be replayed on device 0 in order to collect all "
                "events/metrics."
            )
        time.sleep(self.board["seconds"])
        if request.asked:
            self._replay_launches()
        for fault in self.faults.striking(request):
            if not self.faults.carry_out(fault):
                self._show(fault)
        if request.misses_the_child:
            self._say(
                "Warning: Child processes are not profiled. Use option --profile-child-processes "
                "to profile them."
            )
        self._report()
        if self.status < 0:
            self._end(15, f"Application received signal {-self.status}")
        if self.status:
            self._end(9, f"Application returned non-zero code {self.status}")
        return 0

    def _run_workload(self) -> None:
        workload = WorkloadProcess(self.request.workload)
        try:
            workload.start()
        except FileNotFoundError:
            fail(13, "application not found.")
        except OSError:
            fail(9, "Application returned non-zero code -1")
        self.pid = workload.pid
        if "log-file" in self.request.options and self.log is sys.stderr:
            self._open_log(self._expanded("log-file"))
        self._say(f"NVPROF is profiling process {self.pid}, command: {' '.join(workload.argv)}")
        # What --timeout does to the workload is not known, so this takes the harshest way.
        self.status = workload.wait(int(self.request.options.get("timeout", 0)), signal.SIGKILL)
        if workload.was_ended:
            self._say("Execution timeout, stopping the application...")

    def _replay_launches(self) -> None:
        """Spend the time of the replay. A log file gets none of nvprof's progress."""
        metrics = [self.board["catalog"][kind][name] for kind, name in self.request.asked]
        passes = 1 if self.request.replay == "disabled" else passes_for(metrics, self.board)
        for _ in self.request.launches:
            if self.request.replay == "application":
                time.sleep(passes * self.board["pass_seconds"])
            else:
                replay_launch(passes, self.board)

    def _open_log(self, path: str) -> None:
        try:
            self.log = open(path, "w", encoding="utf-8", errors="surrogateescape")  # noqa: SIM115
        except OSError:
            print(f'======== Error: can\'t open log file "{path}"', file=sys.stderr)

    def _expanded(self, option: str) -> str:
        macros = {"%%": "%", "%p": str(self.pid), "%h": os.uname().nodename}
        return re.sub("%[%ph]", lambda macro: macros[macro[0]], self.request.options[option])

    def _drop_what_cannot_be_collected(self) -> None:
        for kind, name in list(self.request.asked):
            metric = self.board["catalog"][kind].get(name)
            if not metric:
                self._say(f'Warning: {kind.title()} "{name}" cannot be found on device 0.')
                self.request.asked.remove((kind, name))
                if not self.request.asked:
                    self.request.launches.clear()
            elif metric["needs_replay"] and self.request.replay == "disabled":
                self.lost[name] = '"<INVALID>"'

    def _show(self, fault: Json) -> None:
        """Make a fault show in the output."""
        effect = fault["effect"]
        if effect == "error":
            if fault["names_metric"]:
                for name in fault["metrics"]:
                    self._say(f'Error: Metric "{name}" cannot be profiled on device 0.')
            self._say("Error: Internal profiling error 4168:999.")
            self._end(12, "CUDA profiling error.")
        else:
            names = fault["metrics"] or [name for _, name in self.request.asked]
            self.lost.update(dict.fromkeys(names, '"<OVERFLOW>"' if effect == "overflow" else '""'))
            if effect == "crash_after":
                self.status = -signal.SIGSEGV

    def _report(self) -> None:
        lines = Printout(self.request, self.board, self.lost).lines(f"=={self.pid}== ")
        if "export-profile" in self.request.options:
            path = os.path.abspath(self._expanded("export-profile"))
            write(path, "\n".join(["A simulated profile, which no viewer opens.", *lines, ""]))
            self._say(f"Generated result file: {path}")
        else:
            self._say(f"Profiling application: {' '.join(self.request.workload)}")
            self._say("Profiling result:")
            print(*lines, sep="\n", file=self.log, flush=True)
        for mark, trouble in (('"<OVERFLOW>"', "overflowed"), ('"<INVALID>"', "can't be profiled")):
            if mark in self.lost.values():
                advice = 'Rerun with "--print-gpu-trace" for detail.'
                self._say(f"Warning: One or more events or metrics {trouble}. {advice}")

    def _say(self, message: str) -> None:
        print(f"=={self.pid}== {message}", file=self.log, flush=True)

    def _end(self, code: int, message: str) -> NoReturn:
        print(f"======== Error: {message}", file=self.log)
        sys.exit(code)


def answers(options: dict[str, str], board: Json) -> Iterator[str]:
    """What the options that run no workload print."""
    if "version" in options:
        yield "nvprof: simulated command line profiler"
        yield f"Release version {board['versions']['cuda']}.0 (21)"
    if "help" in options:
        yield "Usage: nvprof [options] [application] [application-arguments]"
        yield from (f"  {name}" for table in board["options"].values() for name in table)
    for kind in ("metric", "event"):
        if f"query-{kind}s" in options:
            domain = "\n\tDomain domain_a:" if kind == "event" else ""
            yield f"Available {kind.title()}s:\n{'Name':>32}   Description"
            yield f"Device 0 ({board['device']}):" + domain
            yield from (f"{name:>32}:  {describe(name)}\n" for name in board["catalog"][kind])


def main(home: str) -> int:
    """Run as nvprof, and return the exit status. `home` holds the board's description."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    board = json.loads(read(os.path.join(home, DESCRIPTION)))
    request = NvprofCommandLine(sys.argv[1:], board)
    if lines := list(answers(request.options, board)):
        print(*lines, sep="\n")
        return 0
    if not request.workload:
        fail(3, "no application specified.")
    return NvprofRun(request, board, Faults(home, board)).profile()
