"""One run of the workload under ncu: its passes, its progress, its faults and its report."""

from __future__ import annotations

import os
import signal
import time
from typing import TextIO

from ..faults import Faults, can_strike_in
from ..replay import passes_for, replay_launch
from ..state import Json
from ..workload import WorkloadProcess
from . import reports
from .catalog import MetricNotFound, NcuCatalog
from .computed import computed
from .launches import admitted
from .options import NcuError, Options
from .pages import Pages
from .values import Values


class _Failure(Exception):
    """The errors with which ncu gives up on a launch, and kills the workload."""


class NcuRun:
    def __init__(self, options: Options, board: Json, home: str, log: TextIO) -> None:
        self._options, self._board, self._home, self._log = options, board, home, log
        self._catalog = NcuCatalog(home, options.year)
        self._named = self._catalog.named_by(options)
        self.replay = options.get("replay-mode", "kernel")
        launches = admitted([span for span in board["spans"] if "launch" in span], options)
        is_out_of_reach = board["in_child"] and not options.follows_children
        if is_out_of_reach or self.replay.endswith("range"):  # The workload marks no ranges.
            launches = []
        self.launches = dict(enumerate(launches))
        self.asked: list[tuple[str, str]] = []
        self._metrics: list[str] = []
        self._passes, self._pid, self._status = 1, 0, 0

    def run(self) -> int:
        path = ""
        if "export" in self._options:
            may_overwrite = "force-overwrite" in self._options
            path = reports.report_path(self._options.get("export"), may_overwrite)
        self._run_workload()
        try:
            report = self._profile()
        except _Failure as failure:
            return self._give_up(*failure.args)
        self._say("PROF", f"Disconnected from process {self._pid}")
        code = 0 if self._options.is_off("check-exit-code") else abs(self._status)
        if code:
            self._say("ERROR", f"The application returned an error code ({code}).")
        if not self.launches:
            self._say_that_none_ran()
        elif path:
            reports.save(path, report)
            self._say("PROF", f"Report: {path}")
        if self.launches and report["units"] and (not path or "page" in self._options):
            print(*Pages(report, self._options).lines(), sep="\n", file=self._log)
        return code

    def _run_workload(self) -> None:
        workload = WorkloadProcess(self._options.workload)
        name = workload.argv[0]
        try:
            workload.start()
        except OSError:
            raise NcuError(
                f"'{name}' does not exist or is not an executable. Please make sure to specify the "
                f"absolute path to '{name}' if the executable is not in the local directory."
            ) from None
        self._pid = workload.pid
        self._say("PROF", f"Connected to process {self._pid} ({name})")
        self._status = workload.wait()

    def _profile(self) -> Json:
        self._look_up_metrics()
        time.sleep(self._board["seconds"])
        faults = Faults(self._home, self._board)
        waiting = faults.striking(self)
        shown: list[Json] = []
        for number, launch in self.launches.items():
            self._start_progress(number, launch, 1)
            for fault in [each for each in waiting if can_strike_in(launch, each)]:
                waiting.remove(fault)
                shown += self._carry_out(fault, faults, launch)
            self._end_progress()
        for fault in waiting:  # Those that need no launch, in a run that has none.
            shown += self._carry_out(fault, faults, None)
        if self.replay == "application":
            self._replay_application()
        return self._report(shown)

    def _look_up_metrics(self) -> None:
        catalog = self._catalog
        try:
            self._metrics = catalog.expanded(self._named) if self.launches else []
        except MetricNotFound as missing:
            raise _Failure([f"Failed to find metric {missing}"], self.launches[0]) from None
        known = set(filter(catalog.knows, self._metrics))
        bases = {name.partition(".")[0] for name in known}
        translated = {name for name, its in catalog.translations.items() if known >= set(its)}
        self.asked = [("metric", name) for name in known | bases | translated]
        counted = [catalog.metrics[base] for base in bases if base in catalog.metrics]
        self._passes = passes_for(counted, self._board)

    def _replay_application(self) -> None:
        for replay_pass in range(2, self._passes + 1):
            if self._status:
                return
            self._say("PROF", f"Disconnected from process {self._pid}")
            self._run_workload()
            time.sleep(self._board["seconds"])
            for number, launch in self.launches.items():
                self._start_progress(number, launch, replay_pass)
                self._end_progress()

    def _start_progress(self, number: int, launch: Json, replay_pass: int) -> None:
        count = self._options.get("launch-count")
        which = f"{number} ({number + 1}/{count})" if count else str(number)
        step = f"Application replay pass {replay_pass}" if self.replay == "application" else "0%"
        self._say("PROF", f'Profiling "{launch["function"]}" - {which}: {step}', end="")

    def _end_progress(self) -> None:
        if self.replay == "application":
            replay_launch(1, self._board)
            self._progress("\n")
        else:
            replay_launch(self._passes, self._board)
            noun = "pass" if self._passes == 1 else "passes"
            self._progress(f"....50%....100% - {self._passes} {noun}\n")

    def _carry_out(self, fault: Json, faults: Faults, launch: Json | None) -> list[Json]:
        """Carry out a fault, and return it if it is to show in the report."""
        if faults.carry_out(fault):
            return []
        if fault["effect"] == "crash_after":
            self._status = -signal.SIGSEGV
        if fault["effect"] != "error":
            return [fault]
        if launch:
            self._progress("\n")
        errors = ["An error was reported by the driver", "LaunchFailed"]
        if fault["names_metric"] and fault["metrics"]:
            names = self._metrics_hit_by(fault)
            listed = f"{len(names)} metrics: {', '.join(names)}"
            errors.insert(0, f"Unable to access the following {listed}.")
        raise _Failure(errors, launch)

    def _metrics_hit_by(self, fault: Json) -> list[str]:
        translations = self._catalog.translations
        named = {full for name in fault["metrics"] for full in translations.get(name, [name])}
        return [
            name
            for name in self._metrics
            if not named or name in named or name.partition(".")[0] in named
        ]

    def _report(self, faults: list[Json]) -> Json:
        """Make the report, with the marks of these faults.

        An overflow leaves no number, and a crash takes the metric's column with it.
        """
        effects = {
            name: fault["effect"] for fault in faults for name in self._metrics_hit_by(fault)
        }
        names = [name for name in self._metrics if effects.get(name) != "crash_after"]
        fixed: dict[str, float | str] = {n: "n/a" for n in names if not self._catalog.knows(n)}
        fixed.update(dict.fromkeys(effects, float("nan")))
        launches = []
        for launch in self.launches.values():
            given = {**computed(launch, self._board, self._passes), **fixed}
            counted = Values(launch, self._board["gpu"])
            values = {name: given[name] if name in given else counted.of(name) for name in names}
            launches.append({**launch, "values": values})
        return {
            "pid": self._pid,
            "process": os.path.basename(self._options.workload[0]),
            "time": time.strftime("%Y-%b-%d %H:%M:%S"),
            "cc": self._board["gpu"]["capability"],
            "units": {name: self._catalog.unit_of(name) for name in names},
            "launches": launches,
        }

    def _give_up(self, errors: list[str], launch: Json | None) -> int:
        if launch:
            errors.append(f'Failed to profile "{launch["function"]}" in process {self._pid}')
        for error in errors:
            self._say("ERROR", error)
        self._say("PROF", "Trying to shutdown target application")
        self._say("ERROR", f"The application returned an error code ({int(signal.SIGKILL)}).")
        self._say("ERROR", "An error occurred while trying to profile.")
        self._say_that_none_ran()
        return int(signal.SIGKILL)

    def _say_that_none_ran(self) -> None:
        what = "ranges" if self.replay.endswith("range") else "kernels"
        self._say("WARNING", f"No {what} were profiled.")
        if not self._options.follows_children:
            self._say(
                "WARNING",
                "Profiling kernels launched by child processes requires the --target-processes "
                "all option.",
            )

    def _say(self, level: str, message: str, end: str = "\n") -> None:
        if level != "PROF" or "quiet" not in self._options:
            print(f"=={level}== {message}", end=end, file=self._log, flush=True)

    def _progress(self, text: str) -> None:
        if "quiet" not in self._options:
            print(text, end="", file=self._log, flush=True)
