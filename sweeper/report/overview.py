"""The top of the report: what ran where, how it ended, and the verdicts."""

from __future__ import annotations

from collections import Counter
from datetime import datetime, timezone
from itertools import islice
from pathlib import Path
from typing import Iterator, NamedTuple

from sweeper.analysis.commands import sweeper_command
from sweeper.analysis.display import duration
from sweeper.analysis.times import UNNAMED_WORKLOAD
from sweeper.journal.records import State
from sweeper.model.attempt import power_modes_in
from sweeper.model.verdict import Verdict
from sweeper.planning.noise import Noise
from sweeper.results.dataset import warnings_about
from sweeper.results.experiments import in_words
from sweeper.results.launches import cut_by_cap, profiled_in
from sweeper.results.sweep import Sweep
from sweeper.results.top import in_brief
from sweeper.text.words import clipped, counted

_MAX_WARNINGS = 10
_TITLE_CHARS = 200
_MEANINGS = {
    Verdict.OK: "gave a value",
    Verdict.FLAKY: "passed and failed",
    Verdict.FREEZE: "reset the board",
    Verdict.TIMEOUT: "ran too long",
    Verdict.ERROR: "failed to run",
    Verdict.NO_VALUE: "ran, gave nothing",
    Verdict.UNAVAILABLE: "not on this board",
    Verdict.SKIPPED: "left out",
    Verdict.PENDING: "no result yet",
}


class Count(NamedTuple):
    verdict: str
    metrics: int
    meaning: str


class Total(NamedTuple):
    figure: str
    name: str
    detail: str


class Notice(NamedTuple):
    tone: str  # A verdict's name, for its colour.
    text: str
    command: str = ""
    items: tuple[str, ...] = ()


class Overview(NamedTuple):
    title: str
    state: str
    totals: list[Total]
    facts: dict[str, str]
    counts: list[Count]
    notices: list[Notice]


def overview(sweep: Sweep) -> Overview:
    history = sweep.history
    found = Counter(finding.verdict for finding in sweep.findings.values())
    counts = [Count(each.value, found[each], _MEANINGS[each]) for each in _MEANINGS if found[each]]
    state = history.stop.state.value if history.stop else "unfinished"
    return Overview(
        clipped(_title(sweep), _TITLE_CHARS),
        "imported" if sweep.source_files else state,
        _totals(sweep),
        _facts(sweep),
        counts,
        list(_notices(sweep)),
    )


def _title(sweep: Sweep) -> str:
    history, label = sweep.history, sweep.setup.workload.label
    if sweep.source_files and label == UNNAMED_WORKLOAD:
        return ", ".join(sweep.source_files)
    return label or " ".join(history.config.workload) or "Sweep"


def _totals(sweep: Sweep) -> list[Total]:
    history, attempts = sweep.history, sweep.history.attempts
    if sweep.source_files:
        return [_total(len(sweep.source_files), "log", "imported")]
    spent = f"in {duration(sum(each.duration_s for each in attempts))}"
    down_s = sum(each.downtime_s for each in history.resets)
    down = f"down for {duration(down_s)}" if down_s else "of the board"
    return [
        _total(len(attempts), "attempt", spent if attempts else "nothing has run"),
        _total(len(history.resets), "reset", down),
    ]


def _total(count: int, noun: str, detail: str) -> Total:
    figure, name = counted(count, noun).split()
    return Total(figure, name, detail)


def _facts(sweep: Sweep) -> dict[str, str]:
    history, identity = sweep.history, sweep.setup.identity
    created = datetime.fromtimestamp(history.created_at, timezone.utc)
    facts = {
        "Setting": in_words(sweep.setting.items()),
        "Repeat": str(sweep.repeat or ""),
        "Board": str(identity),
        "Profiler": ", ".join(str(part.setup.tool) for part in sweep.by_profiler()),
        "CUDA": identity.cuda,
        "Launches": profiled_in(history),
        "Top kernels": in_brief(sweep.setup.top) if sweep.setup.top else "",
        "Power mode": ", ".join(power_modes_in(each.conditions for each in history.attempts)),
        "Protection": history.protection.description,
        "Imported" if sweep.source_files else "Started": f"{created:%Y-%m-%d %H:%M} UTC",
    }
    return {name: value for name, value in facts.items() if value}


def _notices(sweep: Sweep) -> Iterator[Notice]:
    history, resume = sweep.history, sweeper_command(sweep, "resume")
    if sweep.setup.identity.simulated:
        yield Notice("flaky", "This sweep is simulated. It says nothing about a real board.")
    if not history.stop:
        yield Notice("timeout", "It is unfinished: still running, or killed. To go on:", resume)
    elif history.stop.state is State.FAILED:
        cause = _sentence(history.stop.reason)
        yield Notice("freeze", f"The set-up was not usable, and no metric is blamed. {cause}")
    elif history.stop.state is not State.FINISHED:
        cause = _sentence(history.stop.reason)
        yield Notice("timeout", f"It stopped early. {cause} To go on:", resume)
    if history.plan.weighs_noise and (noise := Noise(history.attempts).in_words()):
        yield Notice("flaky", f"{_sentence(noise)} No metric is blamed for failing that often.")
    if cut := cut_by_cap(sweep):
        yield Notice("timeout", cut)
    warnings = warnings_about([sweep])
    for warning in warnings[:_MAX_WARNINGS]:
        yield Notice("no_value", warning)
    if more := len(warnings[_MAX_WARNINGS:]):
        text = f"This prints {counted(more, 'more warning')}:"
        yield Notice("no_value", text, sweeper_command(sweep, "report"))
    yield from _import_warnings(sweep.directory.import_warnings)


def _import_warnings(path: Path) -> Iterator[Notice]:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            first = tuple(line.strip() for line in islice(file, _MAX_WARNINGS))
            more = sum(1 for _ in file)
    except OSError:
        return
    if first:
        rest = f" These are the first, and {path.name} has all." if more else ""
        text = f"The import gave {counted(len(first) + more, 'warning')}.{rest}"
        yield Notice("no_value", text, items=first)


def _sentence(text: str) -> str:
    full_stop = "" if text[-1:] in ".!?" else "."
    return text[:1].upper() + text[1:] + full_stop
