"""What salvage has recovered, what it has not, and how to go on."""

from __future__ import annotations

import shlex
from collections import defaultdict
from pathlib import Path
from typing import Iterable, Iterator, Mapping, Sequence, TypeVar

from sweeper.cli.views.columns import show_wrapped
from sweeper.cli.views.terminal import short_path, show
from sweeper.journal.history import History
from sweeper.model.attempt import Purpose
from sweeper.planning.kernel_filters import function_name
from sweeper.planning.salvage import Salvaged, needs_salvage, salvage_of
from sweeper.results.sweep import Sweep
from sweeper.text.words import counted, some_of

T = TypeVar("T")
_NAMES = 8


def show_salvage(sweep: Sweep) -> None:
    """Print nothing unless salvage was asked for, or has run."""
    history = sweep.history
    if not _has_salvage(history):
        return
    found = salvage_of(history)
    lines = list(_lines(found))
    if lines:
        show()
    for line, style in lines:
        show_wrapped(line, style, indent=0)
    if found.waiting and history.is_finished:
        show(f"To go on: {salvage_command(sweep.directory.path)}")
    elif history.config.salvage and not history.is_finished and not history.is_salvaging:
        show("Salvage follows, once every metric has a verdict.")
    unsearched = (metric for metric in found.unsearched if sweep.findings[metric].worst)
    if metric := next(unsearched, ""):
        repro = shlex.join(
            ["sweeper", "repro", short_path(sweep.directory.path), "--metric", metric]
        )
        show(f"To search for one all the same: {repro} --minimize -o freeze-report")
        show(f"To collect with what that finds: {salvage_command(sweep.directory.path)}")


def show_campaign_salvage(sweeps: Iterable[Sweep], path: Path) -> None:
    """Say each thing once, and of which sweeps it is true if that is not all."""
    sweeps = list(sweeps)
    salvaging = [sweep.history for sweep in sweeps if _has_salvage(sweep.history)]
    true_of: dict[tuple[str, str], list[History]] = defaultdict(list)
    is_waiting = False
    for history in salvaging:
        found = salvage_of(history)
        is_waiting = is_waiting or (bool(found.waiting) and history.is_finished)
        for line in _lines(found):
            true_of[line].append(history)
    if true_of:
        show()
    for (text, style), histories in list(true_of.items())[:_NAMES]:
        show_wrapped(text + _which(histories, salvaging), style, indent=0)
    if len(true_of) > _NAMES:
        show("verdicts.csv says what else was salvaged.")
    if is_waiting:
        show(f"To go on: {salvage_command(path)}")
    elif any(map(could_salvage, sweeps)):
        show(f"\nTo salvage the missing values: {salvage_command(path)}")


def show_left_out_of_salvage(sweep: Sweep, kernel: str) -> None:
    """Name the metrics that this kernel lacks because they were salvaged without it."""
    name = function_name(kernel)
    lacking = [
        each.metric
        for each in sweep.findings.values()
        if each.is_salvaged and each.workaround and name in each.workaround.without
    ]
    if lacking:
        text = f"No value for {_listed(lacking)}: salvage had to leave this kernel out."
        show_wrapped(text, "yellow")


def could_salvage(sweep: Sweep) -> bool:
    """Whether salvage was not asked for, and would have something to try."""
    history = sweep.history
    if _has_salvage(history) or not any(map(needs_salvage, sweep.findings.values())):
        return False
    return salvage_of(history).next_step is not None


def salvage_command(path: Path) -> str:
    return shlex.join(["sweeper", "resume", short_path(path), "--salvage"])


def _has_salvage(history: History) -> bool:
    has_run = any(attempt.purpose is Purpose.SALVAGE for attempt in history.attempts)
    return history.config.salvage or has_run


def _which(some: Sequence[History], every: Sequence[History]) -> str:
    """Such as " (on orin)" or " (in 2 of 6 sweeps)". Empty for all of them."""
    if len(some) == len(every):
        return ""
    boards = list(dict.fromkeys(each.board_name for each in some))
    if len(some) == sum(each.board_name in boards for each in every):
        return f" (on {some_of(boards, 3)})"
    return f" (in {len(some):,} of {len(every):,} sweeps)"


def _lines(found: Salvaged) -> Iterator[tuple[str, str]]:
    """Each line with its style."""
    for workaround, metrics in _by_value(found.recovered).items():
        line = f"Salvaged {counted(len(metrics), 'metric')} {workaround.how}: {_listed(metrics)}"
        yield line, "green"
    for reason, metrics in _by_value(found.in_vain).items():
        yield f"Not salvaged: {_listed(metrics)} ({reason})", "yellow"
    if found.waiting:
        yield f"Not salvaged yet: {_listed(found.waiting)}", "yellow"


def _by_value(by_metric: Mapping[str, T]) -> dict[T, list[str]]:
    groups: dict[T, list[str]] = {}
    for metric, value in by_metric.items():
        groups.setdefault(value, []).append(metric)
    return groups


def _listed(metrics: list[str]) -> str:
    return some_of(metrics, _NAMES)
