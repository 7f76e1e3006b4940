"""Say what became of an attempt. Exit 0 proves nothing: only a parsed value does."""

from __future__ import annotations

import re
import signal
from collections import Counter, deque
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Dict, Iterable, Iterator, Mapping, Sequence

from sweeper.boards.orders import Ended, Ending
from sweeper.errors import InputError
from sweeper.journal.directory import AttemptFolder
from sweeper.journal.records import End
from sweeper.large_tables.kernel_counts import KernelCounts
from sweeper.model.attempt import Attempt, Outcome, Purpose
from sweeper.planning.blame import kernel_signs
from sweeper.planning.limits import longest_s
from sweeper.profilers.base import Collected, Profiler
from sweeper.profilers.log_files import MAX_FILE_MB
from sweeper.profilers.output.diagnoses import missing_libraries
from sweeper.profilers.readings import NO_KERNELS, Diagnosis, Problem, Reading
from sweeper.results.launches import timed_launches
from sweeper.results.logs import (
    collected_from,
    joined,
    lines_of,
    log_stamp,
    reached_trace_limit,
    read_logs,
)
from sweeper.runner.duration import Stretch
from sweeper.runner.tracing import ended_at_its_limit
from sweeper.text.words import counted, format_duration

_STOPPED = {
    Ending.MEMORY: "it was stopped before it used up the board's memory (RAM)",
    Ending.DISK: "it was stopped before it used up the board's disk space",
    Ending.LOG: f"it was stopped when its log grew past {MAX_FILE_MB} MB",
}
_MESSAGE_LENGTH = 240
_UNSTRETCHED = Stretch()
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE)


def judge_plain_run(attempt: Attempt, folder: AttemptFolder, ended: Ended) -> End:
    """Judge a run with no profiler, which has no log, by the workload's own exit status."""
    outcome, reason = _stopped(attempt, ended) or (Outcome.OK, "")
    if ended.at_duration and ended.status is not None:
        ended = replace(ended, status=0)
    if ended.status:
        outcome, reason = Outcome.ERROR, f"it {_describe_exit(ended.status, folder)}"
    return End(attempt.number, outcome, reason, ended.status, round(ended.duration_s, 4))


class Judge:
    """Reads an attempt's logs, and gives its outcome.

    `expected` has the launches of each kernel that the attempt ought to see, where known.
    """

    def __init__(
        self,
        profiler: Profiler,
        attempt: Attempt,
        folder: AttemptFolder,
        workload: Sequence[str],
        expected: dict[str, int],
        stretch: Stretch = _UNSTRETCHED,
    ) -> None:
        self._profiler = profiler
        self._attempt = attempt
        self._folder = folder
        self._workload = workload
        is_control = attempt.purpose is Purpose.CONTROL
        self._needed = attempt.metrics[:1] if is_control else attempt.metrics  # Not its riders.
        self._expected = expected
        self._stretch = stretch
        self._reading = _read(profiler, folder, workload)
        self._launches = _Launches(collected_from(profiler, self._reading, attempt.metrics, False))
        self._is_cut = False  # Whether --duration ended the workload.
        self._note_diagnoses(self._reading.diagnoses)

    def _note_diagnoses(self, diagnoses: Sequence[Diagnosis]) -> None:
        self._problems = {each.problem for each in diagnoses}
        self._said = _gravest_message(diagnoses)

    def end(self, ended: Ended) -> End:
        attempt, launches = self._attempt, self._launches
        if ended.at_duration and ended.status is not None and not self._has_crashed(ended):
            # However the workload took its signal, it did as it was told.
            said = self._reading.diagnoses
            self._note_diagnoses(
                [each for each in said if each.problem is not Problem.WORKLOAD_FAILED]
            )
            self._is_cut, ended = True, replace(ended, status=0)
        outcome, reason = self._outcome(ended)
        delivered = [metric for metric in attempt.metrics if metric in launches]
        problem, stopped_in, signs = self._problem(ended), "", []
        if outcome is not Outcome.OK:
            stopped_in = self._unfinished_kernel()
            signs = kernel_signs(lines_of(self._folder.kernel_log))
            reason = "; ".join([reason + self._circumstances(problem, stopped_in), *signs])
            # A failed batch keeps what covers every launch. A metric that failed alone runs again.
            whole = self._expected if len(attempt.metrics) > 1 else None
            delivered = [name for name in delivered if launches[name] == whole]
        if attempt.purpose is Purpose.CONTROL:
            kernel_launches = launches.get(attempt.metrics[0], {})
        else:
            kernel_launches = timed_launches(attempt, self._reading)
        return End(
            attempt.number,
            outcome,
            reason,
            exit_code=ended.status,
            duration_s=round(ended.duration_s, 4),
            delivered=tuple(delivered),
            accused=self._named(as_unknown=False),
            unknown=tuple(name for name in self._named(as_unknown=True) if name not in launches),
            shortfalls={name: text for name in delivered if (text := self._shortfall(name))},
            launches=kernel_launches,
            calls=sum(each.calls for each in self._reading.timings),
            log_stamp=log_stamp(self._folder.logs()),
            problem=problem.value if problem else "",
            stopped_in=stopped_in,
            gpu_complained=any(sign.startswith("the GPU") for sign in signs),
            cut_short_at=self._cut_short_at() if outcome is Outcome.INTERRUPTED else None,
        )

    def _outcome(self, ended: Ended) -> tuple[Outcome, str]:
        attempt = self._attempt
        if stopped := _stopped(attempt, ended):
            return stopped
        if self._reading.spans and self._may_be_a_cut_trace(ended):
            return Outcome.OK, ""  # A trace that is cut short ends its workload.
        if self._is_cut and (unfinished := self._unfinished_at_the_cut()):
            return unfinished
        if ended_at_its_limit(self._profiler, attempt, self._workload, ended.status):
            ended = replace(ended, status=0)
        if ended.status or Problem.WORKLOAD_FAILED in self._problems:
            is_only_empty = self._problems == {Problem.NO_KERNELS}  # That explains no status.
            said = "" if is_only_empty or self._has_crashed(ended) else self._said
            how = _describe_exit(ended.status or 0, self._folder)
            return Outcome.ERROR, said or f"{self._profiler.name} {how}"
        if any(each.is_fatal for each in self._problems) and not self._lacks_nothing():
            return Outcome.ERROR, self._said
        if attempt.purpose is Purpose.NATIVE or self._launches.keys() >= set(self._needed):
            return Outcome.OK, ""
        outcome = Outcome.ERROR if attempt.purpose is Purpose.CONTROL else Outcome.OK
        return outcome, self._said or self._describe_silence()

    def _may_be_a_cut_trace(self, ended: Ended) -> bool:
        """Whether the tracer may have ended the workload, which can then exit with any status."""
        attempt = replace(self._attempt, duration_s=ended.duration_s)
        has_reached = bool(reached_trace_limit(self._profiler, attempt, self._workload))
        return attempt.purpose is Purpose.TRACE or has_reached

    def _unfinished_at_the_cut(self) -> tuple[Outcome, str] | None:
        """Why a run that --duration ended counts as a hang, or must be repeated for longer."""
        signs = kernel_signs(lines_of(self._folder.kernel_log))
        if self._profiler.uses_gpu and any(sign.startswith("the GPU") for sign in signs):
            return Outcome.TIMEOUT, "it ran until --duration ended it"
        launches, stretch = self._cut_short_at(), self._stretch
        if launches is None:
            return None
        reached = f"{launches:,} of the control's {sum(self._expected.values()):,} launches"
        if stretch.launches_before is not None and launches <= stretch.launches_before:
            longer = f"{stretch.factor:,} times --duration"
            return Outcome.TIMEOUT, f"it got no further than {reached}, even in {longer}"
        if stretch.may_grow(self._attempt.step):
            return Outcome.INTERRUPTED, f"--duration ended it after {reached}; it gets longer"
        return None

    def _cut_short_at(self) -> int | None:
        """Its launches, if it missed a kernel and half the control's launches, and says not why."""
        attempt, reading = self._attempt, self._reading
        problems = self._problems - {*NO_KERNELS}
        has_failed = reading.unread or any(each.is_fatal for each in problems)
        # In a batch, the values of the other metrics still show how far it got.
        is_unclear = (reading.gaps or problems) and not (reading.values and attempt.metrics[1:])
        if attempt.purpose is not Purpose.COLLECT or has_failed or is_unclear:
            return None
        unseen = set(self._expected)
        by_metric: Counter[str] = Counter()
        for value in reading.values:
            unseen.discard(value.kernel)
            by_metric[value.metric] += value.invocations or 1
        launches = max(by_metric.values(), default=0)
        return launches if unseen and 2 * launches <= sum(self._expected.values()) else None

    def _problem(self, ended: Ended) -> Problem | None:
        """The gravest problem, whether or not the profiler complained of it."""
        lacks_values = not self._launches.keys() >= set(self._needed)
        shown = {
            Problem.PROFILER_CRASHED: self._has_crashed(ended),
            Problem.UNREAD_ROWS: self._reading.unread,
            Problem.NO_VALUES: lacks_values and self._reading.gaps,
        }
        problems = {*self._problems, *(problem for problem, shows in shown.items() if shows)}
        return min(problems, key=lambda problem: problem.rank, default=None)

    def _has_crashed(self, ended: Ended) -> bool:
        """Whether the profiler itself died. A wrapper script tells that as a shell does."""
        if not ended.status or Problem.WORKLOAD_FAILED in self._problems:
            return False
        is_from_a_shell = (
            self._profiler.tells_of_workload_failures and ended.status - 128 in _CRASHES
        )
        return -ended.status in _CRASHES or is_from_a_shell

    def _unfinished_kernel(self) -> str:
        pattern, kernel = self._profiler.progress_pattern, ""
        for path in (self._folder.stderr, *self._folder.logs()) if pattern else ():
            for line in lines_of(path):
                if progress := re.search(pattern, line):
                    kernel = "" if progress["done"] else progress["kernel"]
        return kernel[:_MESSAGE_LENGTH]

    def _circumstances(self, problem: Problem | None, kernel: str) -> str:
        """Words to add to the reason: the kernel that was running, and what an error code means."""
        where = f", in the kernel {kernel}" if kernel and kernel not in self._said else ""
        if problem is Problem.LAUNCH_TIME_LIMIT:
            return where + (
                "; the GPU's launch time limit struck, which application replay or a shorter "
                "kernel may avoid"
            )
        return where

    def _lacks_nothing(self) -> bool:
        """Whether a grave message did no harm, as when it is about another GPU."""
        if not self._attempt.metrics:
            return bool(self._reading.timings or self._reading.values)
        return all(map(self._covers_every_launch, self._needed))

    def _covers_every_launch(self, metric: str) -> bool:
        seen = self._launches.get(metric)
        if self._is_cut:  # No two such runs get equally far.
            return seen is not None
        return seen is not None and all(
            seen.get(name, 0) >= n for name, n in self._expected.items()
        )

    def _shortfall(self, metric: str) -> str:
        """Say why the metric lacks values. Empty if the workload merely ran other kernels."""
        lacking = self._expected.keys() - self._launches[metric].keys()
        if self._reading.unread:
            return self._describe_silence()
        kernels = counted(len(self._expected), "kernel")
        if lacking and self._is_cut and Problem.VALUE_DROPPED not in self._problems:
            why = self._said or "--duration ended the workload first"
            return f"no value for {len(lacking)} of {kernels}: {why}"
        if not lacking or not (Problem.VALUE_DROPPED in self._problems or self._reading.gaps):
            return ""
        return f"no value for {len(lacking)} of {kernels}: {self._said or self._describe_silence()}"

    def _describe_silence(self) -> str:
        if not self._folder.logs():
            return "the profiler wrote nothing to the log file that it was given"
        if unread := self._reading.unread:
            return (
                f"{counted(len(unread), 'row')} of its log could not be read: {_briefly(unread[0])}"
            )
        gaps = ", ".join(sorted({gap.why for gap in self._reading.gaps}))
        return f"the profiler printed no value ({gaps})" if gaps else "it gave no value"

    def _named(self, as_unknown: bool) -> tuple[str, ...]:
        """The attempt's metrics that the profiler calls unknown, or names in another message."""
        metrics, names = self._attempt.metrics, []
        for each in self._reading.diagnoses:
            if (each.problem is Problem.UNKNOWN_METRIC) is as_unknown:
                names += self._profiler.requesters(each.metric, metrics)
                if as_unknown and not each.metric and len(metrics) == 1:
                    names += metrics
        return tuple(dict.fromkeys(names))


def _stopped(attempt: Attempt, ended: Ended) -> tuple[Outcome, str] | None:
    """Why sweeper ended it, if it did."""
    if ended.ending is not Ending.LIMIT:
        return (Outcome.ERROR, _STOPPED[ended.ending]) if ended.ending in _STOPPED else None
    reason = f"it ran past its limit of {format_duration(attempt.limit_s)}"
    if ended.progress_s + attempt.limit_s > longest_s(attempt.limit_s):
        reason += f", and was still making progress after {format_duration(ended.progress_s)}"
    elif ended.progress_s:
        reason += ", counted from its last progress"
    return Outcome.TIMEOUT, reason


def _describe_exit(status: int, folder: AttemptFolder) -> str:
    how = f"exited with {status}"
    with suppress(ValueError):
        how = f"died of {signal.Signals(-status).name}"
    printed = deque(filter(None, map(str.strip, lines_of(folder.stderr))), maxlen=1)
    return f"{how}: {_briefly(printed[0])}" if printed else how


def _gravest_message(diagnoses: Sequence[Diagnosis]) -> str:
    """The message to quote. ncu's hint at child processes is last, as any empty run prints it."""
    findings = [each for each in diagnoses if each.problem is not Problem.CHILDREN_NOT_PROFILED]
    gravest = min(findings or diagnoses, key=lambda each: each.problem.rank, default=None)
    return _briefly(gravest.message) if gravest else ""


def _briefly(message: str) -> str:
    return message.rstrip(".")[:_MESSAGE_LENGTH]


def _read(profiler: Profiler, folder: AttemptFolder, workload: Sequence[str]) -> Reading:
    try:
        reading = joined(profiler, read_logs(profiler, folder))
    except InputError as error:
        unreadable = Diagnosis(Problem.PROFILER_FAULT, f"its log is unreadable: {error.cause}")
        reading = Reading(profiler.name, diagnoses=[unreadable])
    printed = chain(lines_of(folder.stdout), lines_of(folder.stderr))
    reading.diagnoses += profiler.diagnose_stderr(printed, workload)
    reading.diagnoses += missing_libraries(profiler.name, islice(lines_of(folder.stderr), 5))
    return reading


class _Launches(Mapping[str, Dict[str, int]]):
    """For each metric with a value, how many launches of each kernel it covers.

    Kernels times metrics can be millions, so a metric's dictionary is made only when asked for.
    """

    def __init__(self, collected: Iterable[Collected]) -> None:
        self._counts: KernelCounts[str, tuple[str, str]] = KernelCounts()
        for requested, value, _ in collected:
            self._counts.add(value.kernel, (requested, value.metric), value.invocations or 1)
        self._printed_names: dict[str, list[str]] = {}
        for requested, printed in self._counts.metrics:
            self._printed_names.setdefault(requested, []).append(printed)

    def __getitem__(self, metric: str) -> dict[str, int]:
        launches: dict[str, int] = {}
        for printed in self._printed_names[metric]:
            launches.update(self._counts.of((metric, printed)))
        return launches

    def __contains__(self, metric: object) -> bool:
        return metric in self._printed_names

    def __iter__(self) -> Iterator[str]:
        return iter(self._printed_names)

    def __len__(self) -> int:
        return len(self._printed_names)
