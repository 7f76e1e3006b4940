"""`sweeper export --format native`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping

from sweeper import durable
from sweeper.cli.sweeping import carry_on
from sweeper.cli.views.terminal import show, tell, warn
from sweeper.errors import InputError, SetupError
from sweeper.journal.history import History
from sweeper.journal.journal import Journal
from sweeper.journal.records import JobBegun, Resumed
from sweeper.model.attempt import Attempt
from sweeper.planning.evidence import how_it_failed
from sweeper.planning.native import NativeRun, survivors
from sweeper.results.discovery import open_sweep
from sweeper.results.sweep import Sweep
from sweeper.text.words import counted


def export_native(directory: Path, output: Path) -> None:
    if str(output) == "-" or (output.exists() and not output.is_file()):
        raise InputError("A native report can only go to a plain file.", "Give -o a file's name.")
    with Journal(directory) as journal:
        history = journal.history
        metrics, left_out = survivors(history)
        _require_something_to_run(open_sweep(directory, history), metrics)
        durable.make_directory(output.resolve().parent)
        job = {
            "kind": "native",
            "metrics": metrics,
            "left_out": left_out,
            "after": max(history.by_number),
            "output": str(output.resolve()),
        }
        journal.append(Resumed(history.config))
        # The same command after a reset must report that, and not freeze the board again.
        if {**job, "after": 0} != {**history.job, "after": 0}:
            journal.append(JobBegun(job))
        carry_on(journal)


def source(history: History, job: Mapping[str, Any]) -> NativeRun:
    return NativeRun(job["metrics"], job["after"])


def finish(journal: Journal, job: Mapping[str, Any]) -> None:
    sweep, run = Sweep(journal.directory.path, journal.history), source(journal.history, job)
    for attempt in journal.history.attempts:
        run.observe(attempt)
    if not run.attempt:
        return
    reports, output = _reports_of(sweep, run.attempt), Path(job["output"])
    for report in reports:
        # nvprof writes one for each process that it follows, with the process id in its name.
        process = "".join(report.suffixes[:-1]) if len(reports) > 1 else ""
        target = output.with_name(output.stem + process + output.suffix)
        durable.copy(report, target)
        show(f"Wrote {target}, with {counted(len(job['metrics']), 'metric')}.")
    if job["left_out"]:
        show(f"Left out {counted(len(job['left_out']), 'metric')}:")
    for metric, reason in job["left_out"].items():
        show(f"  {metric}: {reason}")
    if sweep.setup.identity.simulated:
        warn("The board is simulated, so no viewer opens this file.")
    elif output.suffix != reports[0].suffix:
        warn(f"NVIDIA's viewer expects a name that ends in {reports[0].suffix}.")
    tell("Opening it in NVIDIA's viewers is untested.")


def _require_something_to_run(sweep: Sweep, metrics: list[str]) -> None:
    sweep.require_board()
    if not metrics:
        raise InputError(
            f"No metric of {sweep.directory} has passed.",
            f"See why with `sweeper status {sweep.directory}`.",
        )
    if not sweep.profiler.native:
        raise InputError(f"{sweep.profiler.name} has no native report.", "Choose another --format.")


def _reports_of(sweep: Sweep, attempt: Attempt) -> list[Path]:
    assert sweep.profiler.native
    folder, name = sweep.folder(attempt).path, Path(sweep.profiler.native.file_name)
    reports = [path for path in folder.glob(f"{name.stem}*{name.suffix}") if path.stat().st_size]
    if attempt.failed or not reports:
        what = how_it_failed(attempt.outcome) if attempt.failed else "wrote no report"
        raise SetupError(
            f"The run of all {counted(len(attempt.metrics), 'surviving metric')} together {what}"
            + (f": {attempt.reason}." if attempt.reason else "."),
            f"Its output is in {folder}. Sweep with `--strategy batch` to find a failing "
            "combination, or with fewer metrics, and export that.",
        )
    return sorted(reports)
