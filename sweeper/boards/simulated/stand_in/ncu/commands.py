"""What ncu does for a command line, and how it ends."""

from __future__ import annotations

import json
import os
import sys
from typing import Iterator, TextIO

from ..state import CLOCK_RESETS, DESCRIPTION, Json, read
from . import reports
from .catalog import NcuCatalog, kind_of
from .options import BadOption, NcuError, Options
from .pages import Pages, csv_line
from .run import NcuRun

_NOT_UNDER_RANGE_REPLAY = ("kernel-name", "kernel-id", "profile-from-start")


def main(home: str) -> int:
    """Run as ncu, and return the exit status. `home` holds the board's description."""
    board = json.loads(read(os.path.join(home, DESCRIPTION)))
    version = board["versions"]["ncu"]
    is_old = version < "2023"
    log = sys.stdout
    try:
        options = Options(sys.argv[1:], version)
        _check_together(options)
        log = _opened(options.get("log-file", "stdout"))
        return _carry_out(options, board, home, log)
    except BadOption as complaint:
        if is_old:
            print(f"{complaint}\n\nUse --help for further details.", file=sys.stderr)
        else:
            print(f"==ERROR== {complaint}. Use --help for further details.")
    except NcuError as refusal:
        print(f"==ERROR== {refusal}", file=log)
    finally:
        log.flush()
    return 255 if is_old else 1


def _check_together(options: Options) -> None:
    if "print-metric-name" in options and options.get("page", "details") != "details":
        raise NcuError("Option '--print-metric-name' is only supported for the details page.")
    for name in _NOT_UNDER_RANGE_REPLAY:
        if name in options and options.get("replay-mode").endswith("range"):
            raise NcuError(f"Option {name} is not supported during range replay.")


def _opened(path: str) -> TextIO:
    if path in ("stdout", "stderr"):
        return sys.stdout if path == "stdout" else sys.stderr
    try:
        return open(path, "w", encoding="utf-8", errors="surrogateescape")
    except OSError:
        raise NcuError(f"'{path}' cannot be used as the output log file") from None


def _carry_out(options: Options, board: Json, home: str, log: TextIO) -> int:
    if options.get("clock-control") == "reset":
        with open(os.path.join(home, CLOCK_RESETS), "a", encoding="utf-8") as record:
            record.write("reset\n")
    elif lines := list(_answer(options, board, home)):
        print(*lines, sep="\n", file=log)
    else:
        return NcuRun(options, board, home, log).run()
    return 0


def _answer(options: Options, board: Json, home: str) -> Iterator[str]:
    """What a command line that runs no workload prints."""
    if "version" in options:
        yield "Simulated Nsight Compute Command Line Profiler"
        yield f"Version {board['versions']['ncu']}.0 (build 0) (simulated)"
    elif "list-chips" in options:
        yield board["gpu"]["chip"]
    elif "query-metrics" in options or "query-metrics-mode" in options:
        yield from _listing(options, NcuCatalog(home, options.year), board["gpu"]["chip"])
    elif "import" in options:
        yield from _imported(options)
    elif "help" in options or not options.workload:
        yield "usage: ncu [options] [program] [program-arguments]\n"
        yield from (f"  --{name}" for name in options.names)


def _listing(options: Options, catalog: NcuCatalog, chip: str) -> Iterator[str]:
    if options.get("chips", chip) != chip:
        raise NcuError(f"Invalid chip {options.get('chips')}")
    mode = options.get("query-metrics-mode", "base")
    bases = options.get("metrics").split(",") if mode == "suffix" else list(catalog.metrics)
    header = ["Metric name", "Metric type", "Metric unit", "Metric description"]
    rows = [
        [name, kind_of(base), catalog.unit_of(name), f"simulated {base.partition('__')[2]}"]
        for base in bases
        for name in ([base] if mode == "base" else catalog.full_names(base))
    ]
    if "csv" in options:
        yield csv_line([*header, chip])
        yield from (csv_line([*row, "1"]) for row in rows)
        return
    rule = ["-" * width for width in (75, 15, 15, 70)]
    yield f"Chip {chip}"
    for row in (rule, list(map(str.title, header)), rule, *rows):
        yield " ".join(cell.ljust(len(dashes)) for cell, dashes in zip(row, rule))


def _imported(options: Options) -> Iterator[str]:
    """Print a saved report. An import drops unknown names in silence, and expands no base name."""
    report = reports.load(options.get("import"))
    if "metrics" in options:
        wanted = options.get("metrics").split(",")
        report["units"] = {name: unit for name, unit in report["units"].items() if name in wanted}
    return Pages(report, options).lines()
