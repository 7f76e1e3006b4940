"""One run in an imported log, as the journal's attempts."""

from __future__ import annotations

from typing import Any

from sweeper.journal.journal import Journal
from sweeper.model.attempt import Outcome, Purpose
from sweeper.profilers.readings import Diagnosis, Problem, Reading
from sweeper.results.imported import Mentions

_ADVICE = {
    Problem.NO_PERMISSION: "The profiler was denied the counters. Run it as root.",
    Problem.NO_DRIVER: "The CUDA driver is missing, or older than the profiler.",
    Problem.UNSUPPORTED_GPU: "This profiler cannot read this GPU; `sweeper doctor` names one.",
    Problem.BAD_OPTION: "The profiler refused its command line.",
    Problem.BUSY: "Another program held the counters. Stop it, and profile again.",
    Problem.WORKLOAD_MISSING: "The workload could not be started. Check its path.",
    Problem.WORKLOAD_FAILED: "The workload failed. Check that it runs without the profiler.",
    Problem.OUT_OF_MEMORY: "Memory ran out. Profile fewer metrics or a smaller input.",
    Problem.PROFILER_FAULT: "The profiler failed. `sweeper run` finds out if a metric causes that.",
    Problem.NO_KERNELS: "The profiler saw no kernel. Check that the workload uses the GPU.",
    Problem.CHILDREN_NOT_PROFILED: "Kernels that child processes launched are not in this log.",
    Problem.UNKNOWN_METRIC: "That device does not offer the metric.",
    Problem.VALUE_DROPPED: "Some values are missing from the log, and so from the dataset.",
}
_LESSER = (Problem.UNKNOWN_METRIC, Problem.VALUE_DROPPED, Problem.CHILDREN_NOT_PROFILED)


def explained(diagnosis: Diagnosis) -> str:
    return f"{diagnosis.message.rstrip('. ')}. {_ADVICE.get(diagnosis.problem, '')}".rstrip()


def record_run(journal: Journal, reading: Reading, source: str, imported: dict[str, Any]) -> None:
    """Add an attempt for each purpose that the run served, which is nearly always one."""
    mentions, failure = Mentions.of(reading), _failure(reading)
    served = [(Purpose.TIMING, reading.timings), (Purpose.TRACE, reading.spans)]
    purposes = [purpose for purpose, found in served if found]
    if mentions.metrics or not purposes:
        purposes.append(Purpose.COLLECT)
    imported = {**imported, "source": source, "listed": [entry.name for entry in reading.catalog]}
    for purpose in purposes:
        own = mentions if purpose is Purpose.COLLECT else Mentions((), {}, {})
        number = len(journal.history.by_number) + 1
        step = {"purpose": purpose, "metrics": own.metrics, "why": f"imported from {source}"}
        journal.append("start", number=number, **step, imported=imported)
        journal.append(
            "end",
            number=number,
            outcome=Outcome.ERROR if failure else Outcome.OK,
            reason=failure,
            delivered=own.delivered,
            unknown=tuple(own.unknown),
        )


def _failure(reading: Reading) -> str:
    """Why the run failed, in the profiler's words; empty if it did not."""
    harmless = set(_LESSER)
    if reading.values or reading.timings or reading.spans:
        harmless.add(Problem.NO_KERNELS)  # One of several tables, or processes, was empty.
    grave = [each for each in reading.diagnoses if each.problem not in harmless]
    grave.sort(key=lambda each: each.problem is Problem.NO_KERNELS)  # An effect of the others.
    return "; ".join(each.message for each in grave[:3])
