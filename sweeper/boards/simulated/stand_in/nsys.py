"""A stand-in for `nsys profile`. It runs the workload, and exports the simulated timeline."""

from __future__ import annotations

import json
import os
import re
import sys
from contextlib import suppress
from typing import NoReturn

from .faults import Faults
from .nsys_export import write_export
from .state import DESCRIPTION, Json, read
from .workload import WorkloadProcess

_BOOLEAN = "true|false"
_API = "cuda|nvtx|cublas|cudnn|osrt|opengl|vulkan|mpi|none"
_SCOPE = "process-tree|system-wide|none"
# Each option's letter, the values that it takes, and the release that brought it.
_OPTIONS = {
    "--capture-range": ("-c", "none|cudaProfilerApi|nvtx|hotkey", "2020"),
    "--capture-range-end": ("", r"none|stop|stop-shutdown|repeat(-shutdown)?(:\d+)?", "2021"),
    "--cpuctxsw": ("", _SCOPE, "2020"),
    "--cuda-graph-trace": ("", "graph|node", "2022.4"),
    "--cuda-memory-usage": ("", _BOOLEAN, "2020"),
    "--delay": ("-y", r"[\d.]+", "2020"),
    "--duration": ("-d", r"[\d.]+", "2020"),
    "--env-var": ("-e", ".+=.*", "2020"),
    "--export": ("", "none|sqlite", "2020"),
    "--force-overwrite": ("-f", _BOOLEAN, "2020"),
    "--kill": ("", r"none|sigkill|sigterm|\d+", "2020"),
    "--nvtx-capture": ("-p", ".+", "2020"),
    "--output": ("-o", ".+", "2020"),
    "--sample": ("-s", _SCOPE, "2020"),
    "--show-output": ("-w", _BOOLEAN, "2020"),
    "--stats": ("", _BOOLEAN, "2020"),
    "--trace": ("-t", f"({_API})(,({_API}))*", "2020"),
    "--trace-fork-before-exec": ("", _BOOLEAN, "2020"),
    "--wait": ("", "primary|all", "2020"),
}
_REPORT_START = b"NVIDIA Tegra Profiler Report (simulated)\n"


def refuse(message: str) -> NoReturn:
    sys.exit(
        f"{message}\n\nusage: nsys profile [<args>] [application] [<application args>]\n"
        "Try 'nsys profile --help' for more information."
    )


def offered(version: str) -> list[str]:
    return [name for name, (_, _, since) in _OPTIONS.items() if version >= since]


class NsysCommandLine:
    """nsys's command line. It asks for no metric, so only faults that need none strike it."""

    def __init__(self, words: list[str], board: Json) -> None:
        self.asked: list[tuple[str, str]] = []
        self.launches: dict[int, Json] = {}
        self.replay = ""
        self.options: dict[str, str] = {}
        self._offered = offered(board["versions"]["nsys"])
        while words and words[0].startswith("-"):
            self._take_option(words)
        self.workload = words
        if not words:
            refuse(
                "ERROR: The collection must include one or more system-wide settings if an "
                "application is not launched."
            )

    def _take_option(self, words: list[str]) -> None:
        word = words.pop(0)
        typed, _, value = word.partition("=") if word[:2] == "--" else (word[:2], "", word[2:])
        name = next((each for each in self._offered if typed in (each, _OPTIONS[each][0])), None)
        if not name:
            refuse(f"unrecognised option '{word}'")
        if name in self.options:
            refuse(f"option '{name}' cannot be specified more than once")
        if not value and not words:
            refuse(f"the required argument for option '{name}' is missing")
        value = self.options[name] = value or words.pop(0)
        if not re.fullmatch(_OPTIONS[name][1], value):
            refuse(f"Illegal {name} argument: {value}.")


def run_workload(request: NsysCommandLine) -> tuple[int, int]:
    """Run the workload, and return its pid and its exit code."""
    workload = WorkloadProcess(request.workload)
    try:
        workload.start()
    except OSError:
        sys.exit("Executable not found in current directory or standard search paths")
    status = workload.wait(float(request.options.get("--duration", 0)))
    return workload.pid, 128 - status if status < 0 else status


def write_report(request: NsysCommandLine, board: Json, pid: int) -> None:
    options = request.options
    macros = {"%%": "%", "%p": str(pid)}
    stem = re.sub("%[%p]", lambda macro: macros[macro[0]], options.get("--output", "report1"))
    report, export = os.path.abspath(f"{stem}.nsys-rep"), os.path.abspath(f"{stem}.sqlite")
    if os.path.exists(report) and options.get("--force-overwrite") != "true":
        print(f"Failed to create '{report}': File exists.", file=sys.stderr)
        return
    with open(report, "wb") as file:
        file.write(_REPORT_START + b"\0".join(map(b"=".join, os.environb.items())))
    print(f"Generated:\n\t{report}")
    if options.get("--export") == "sqlite":
        with suppress(FileNotFoundError):
            os.remove(export)
        write_export(export, board, request.workload, pid, options)
        print(f"\t{export}")


def captured(options: dict[str, str], spans: list[Json]) -> list[Json] | None:
    """What lies in the first instance of the capture range. None if that never begins."""
    if options.get("--capture-range") != "nvtx":
        return spans
    if "NSYS_NVTX_PROFILER_REGISTER_ONLY=0" not in options.get("--env-var", ""):
        return None  # The workload registers no names.
    wanted = "@".join(reversed(options.get("--nvtx-capture", "").split("@")))
    for first in spans:
        if wanted == (first["name"] if first["side"] == "nvtx" else first.get("started")):
            start_ns, end_ns = first["start_ns"], first["start_ns"] + first["duration_ns"]
            return [span for span in spans if start_ns <= span["start_ns"] < end_ns]
    return None


def profile(request: NsysCommandLine, board: Json, faults: Faults) -> int:
    struck = faults.striking(request)
    pid, status = run_workload(request)
    print("Collecting data...", flush=True)
    for fault in struck:
        if not faults.carry_out(fault) and fault["effect"] in ("error", "crash_after"):
            sys.exit("Importer error status: An unknown error occurred. (simulated)")
    spans = captured(request.options, board["spans"])
    if spans is None:
        print("Generated:\n\tNo reports were generated")
    else:
        write_report(request, {**board, "spans": spans}, pid)
    return status


def main(home: str) -> int:
    """Run as nsys, and return the exit status. `home` holds the board's description."""
    board = json.loads(read(os.path.join(home, DESCRIPTION)))
    version = board["versions"]["nsys"]
    command, *words = sys.argv[1:] or ["--help"]
    if command == "--version":
        print(f"NVIDIA Nsight Systems version {version}.0-simulated")
    elif command == "--help":
        print(" usage: nsys [--version] [--help] <command> [<args>] [application]")
    elif command != "profile":
        sys.exit(f"Unknown command: {command}")
    elif words[:1] == ["--help"]:
        print(*(f"\t{name}=" for name in offered(version)), sep="\n")
    else:
        return profile(NsysCommandLine(words, board), board, Faults(home, board))
    return 0
