"""How a sweep stands: what was collected, what failed and why."""

from __future__ import annotations

import shlex
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Iterable

from rich.table import Table
from rich.text import Text

from sweeper.analysis.answer import answer_of
from sweeper.analysis.times import UNNAMED_WORKLOAD
from sweeper.analysis.trace import read_trace
from sweeper.cli.views.answer import show_answer
from sweeper.cli.views.columns import show_wrapped
from sweeper.cli.views.salvage import could_salvage, salvage_command, show_salvage
from sweeper.cli.views.terminal import (
    VERDICT_STYLES,
    mark_of,
    plain,
    short_path,
    show,
    show_table,
    stdout,
)
from sweeper.journal.directory import SweepDirectory
from sweeper.journal.records import State
from sweeper.model.attempt import Attempt, Purpose
from sweeper.model.verdict import Verdict, worst_first
from sweeper.planning.combinations import combinations
from sweeper.results.dataset import Tables
from sweeper.results.experiments import in_words as setting_in_words
from sweeper.results.launches import cut_by_cap
from sweeper.results.mixed_shapes import MIXED_SHAPES
from sweeper.results.status import RUNNING, Status, in_words, status_of, tally
from sweeper.results.sweep import Sweep
from sweeper.results.top import recap
from sweeper.text.words import clipped, counted, format_duration, some_of

if TYPE_CHECKING:
    from sweeper.campaign.status import CampaignStatus

_ROWS_FOR_A_VERDICT = 12
_WITHOUT_ROWS = (Verdict.OK, Verdict.PENDING)
_PURPOSES = {
    Purpose.PLAIN: "workload with no profiler",
    Purpose.TIMING: "control without metrics",
    Purpose.CONTROL: "control with {}",
    Purpose.PASSES: "control of several passes, with {}",
    Purpose.TRACE: "trace",
    Purpose.COLLECT: "{}",
    Purpose.COMBINATION: "combination {}",
    Purpose.NARROW: "{} ({why})",
    Purpose.SALVAGE: "salvage of {} ({why})",
    Purpose.NATIVE: "native report of {}",
}


def title(attempt: Attempt) -> str:
    return _PURPOSES[attempt.purpose].format(some_of(attempt.metrics, 2), why=attempt.step.why)


def show_summary(sweep: Sweep, tables: Tables) -> None:
    """Print the verdicts, the answer and the files at the end of a run."""
    history, directory = sweep.history, sweep.directory
    kind = "Simulated sweep" if sweep.setup.identity.simulated else "Sweep"
    state = history.stop.state.value if history.stop else "stopped"
    show()
    if history.plan.only_traces and not history.config.wants_figures:
        _show_trace_summary(sweep, f"{kind} {state}")
        return
    show_headline(f"{kind} {state}", tables.values, len(history.by_number), len(history.resets))
    show_verdicts(sweep)
    show_salvage(sweep)
    if top := sweep.setup.top:
        show("\n" + "\n".join(recap(sweep.setup.scope, top)))
    show_caveats(sweep)
    show_answer(sweep, answer_of(sweep))
    files = {"Values": directory.dataset}
    if any(map(sweep.tells_shapes, history.attempts)):
        files["Shapes"] = directory.shapes
    if sweep.findings:
        files["Verdicts"] = directory.verdicts
    show_files(**files, Report=directory.report)
    show_how_to_report([sweep])
    if could_salvage(sweep):
        if not _has_a_freeze(sweep):
            show()
        show(f"To salvage the missing values: {salvage_command(directory.path)}")


def show_how_to_report(sweeps: Iterable[Sweep]) -> None:
    """Give the command that bundles the first of these sweeps that froze, if any did."""
    if frozen := next(filter(_has_a_freeze, sweeps), None):
        where = shlex.quote(short_path(frozen.directory.path))
        show(f"\nTo report a freeze: sweeper repro {where} -o bug.zip")


def _has_a_freeze(sweep: Sweep) -> bool:
    return any(each.verdict is Verdict.FREEZE for each in sweep.findings.values())


def show_subject(sweep: Sweep) -> None:
    """Say which sweep an answer is of, and what it does not hold."""
    status, setup = status_of(sweep), sweep.setup
    state = "imported" if sweep.history.imported else status.state
    show(f"{short_path(sweep.directory.path)}: {state}{mark_of(setup.identity)}", "bold")
    if not sweep.history.setup:
        show("It has not reached its board.")
        return
    tools = " and ".join(str(part.setup.tool) for part in sweep.by_profiler())
    label = (
        "An unnamed workload" if setup.workload.label == UNNAMED_WORKLOAD else setup.workload.label
    )
    show_wrapped(f"{clipped(label, 200)} under {tools} on {setup.identity}", indent=0)
    show_wrapped(setting_in_words(sweep.setting.items()), indent=0)
    said = [in_words(status.counts)] if sweep.findings else []
    if not sweep.history.is_finished:
        said.append("these are its results so far")
    if sweep.lost_attempts:
        said.append(f"the logs of {counted(len(sweep.lost_attempts), 'attempt')} are missing")
    show_wrapped("; ".join(said), indent=0)
    show_wrapped(sweep.setup_failure, "yellow", indent=0)


def show_caveats(sweep: Sweep) -> None:
    for caveat in filter(None, (cut_by_cap(sweep), _mixed_shapes_caveat(sweep))):
        show()
        show_wrapped(caveat, "yellow", indent=0)


def show_status(sweep: Sweep, status: Status) -> None:
    history = sweep.history
    reason = f" ({status.reason.rstrip('.')})" if status.reason else ""
    show(f"{sweep.directory}: {status.state}{reason}", "bold")
    if setup := history.setup:
        show(f"{setup.workload.label} under {setup.tool} on {setup.identity}")
    line = f"{counted(status.attempts, 'attempt')}, {counted(status.resets, 'reset')}"
    show("; ".join(filter(None, [line, _doing(sweep, status)])))
    if not history.imported:
        show(times(status))
    show_verdicts(sweep)
    show_salvage(sweep)
    if not history.imported:
        show_next_step(status.state, sweep.directory.path)


def show_status_line(sweep: Sweep, status: Status) -> None:
    said = [status.state, in_words(status.counts), times(status), _doing(sweep, status)]
    show(f"{sweep.directory}: {'; '.join(filter(None, said))}")


def times(status: Status | CampaignStatus) -> str:
    """Give the times, as in '1h5m spent, about 20m left, 6h55m of the budget left'."""
    said = [f"{_in_whole_seconds(status.elapsed_s)} spent"]
    if status.state != State.FINISHED:
        if status.left_s is None:
            said.append("time left not yet known")
        else:
            said.append(f"about {_in_whole_seconds(max(status.left_s, 1))} left")
        if status.budget_left_s is not None:
            said.append(f"{_in_whole_seconds(status.budget_left_s)} of the budget left")
    return ", ".join(said)


def activity(status: Status, attempt: str) -> str:
    """Say what a running sweep is doing. `attempt` is the title of its open attempt."""
    said = []
    if status.attempt_age_s is not None and status.attempt_limit_s is not None:
        age, limit = (
            _in_whole_seconds(status.attempt_age_s),
            format_duration(status.attempt_limit_s),
        )
        if status.attempt_age_s > status.attempt_limit_s:
            said.append(f"now: {attempt}, for {age}, which is past its limit of {limit}")
        else:
            said.append(f"now: {attempt}, for {age} of at most {limit}")
    if waiting := status.waiting_for.rstrip("."):
        said.append(waiting[0].lower() + waiting[1:])
    return "; ".join(said)


def show_headline(what: str, values: int, attempts: int, resets: int) -> None:
    totals = f"{counted(values, 'value')} from {counted(attempts, 'attempt')}"
    show(f"{what}: {totals}, with {counted(resets, 'reset')}", "bold")


def show_files(**paths: Path) -> None:
    show()
    for label, path in paths.items():
        show(f"{label:<10}{short_path(path)}")


def show_next_step(state: str, path: Path) -> None:
    """Say how to go on with a sweep or a campaign, or where its report is once it has finished."""
    report = SweepDirectory(path).report
    if state not in (RUNNING, State.FINISHED):
        show(f"\nTo go on: sweeper resume {shlex.quote(str(path))}")
    elif state == State.FINISHED and report.exists():
        show_files(Report=report)


def _show_trace_summary(sweep: Sweep, what: str) -> None:
    directory, has_trace = sweep.directory, bool(read_trace(sweep).recordings)
    show(f"{what}: {'a trace' if has_trace else 'no trace'} and no metrics", "bold")
    show_answer(sweep, answer_of(sweep))
    show_files(Report=directory.report)
    if has_trace:
        export = ["sweeper", "export", short_path(directory.path), "--format", "timeline"]
        show(f"{'Timeline':<10}{shlex.join(export)} -o trace.json")


def _mixed_shapes_caveat(sweep: Sweep) -> str:
    mixed = {kernel for each in sweep.history.attempts for kernel in sweep.mixed_kernels(each)}
    if not mixed or sweep.setup.scope.per_launch:
        return ""
    return (
        f"{counted(len(mixed), 'kernel')} ran with several grid or block sizes. "
        f"A mean over those is flagged {MIXED_SHAPES} in dataset.csv."
    )


def _doing(sweep: Sweep, status: Status) -> str:
    running = sweep.history.open_attempt
    if running and status.state != RUNNING:
        return f"cut off during: {title(running)}"
    return activity(status, title(running) if running else "")


def _in_whole_seconds(seconds: float) -> str:
    return format_duration(round(seconds))


def show_verdicts(sweep: Sweep) -> None:
    history, findings = sweep.history, sweep.findings
    counts = [
        (f"{count:,} {name}", VERDICT_STYLES[Verdict(name)])
        for name, count in tally(findings).items()
        if count
    ]
    if counts:
        stdout().print(Text("   ").join(Text(*each) for each in counts))
    table = Table.grid(padding=(0, 2))
    for no_wrap in (True, False, False):
        table.add_column(no_wrap=no_wrap, overflow="fold")
    worth_a_row = (each for each in findings.values() if each.verdict not in _WITHOUT_ROWS)
    for verdict, group in groupby(worst_first(worth_a_row), lambda finding: finding.verdict):
        found = list(group)
        for finding in found[:_ROWS_FOR_A_VERDICT]:
            label = plain(verdict.value, VERDICT_STYLES[verdict])
            table.add_row(label, plain(finding.metric, "bold"), plain(finding.reason))
        if len(found) > _ROWS_FOR_A_VERDICT:
            table.add_row("", f"and {len(found) - _ROWS_FOR_A_VERDICT:,} more", "see verdicts.csv")
    for each in combinations(history.plan, history.attempts):
        label = plain("combination", "yellow")
        table.add_row(
            label, plain(each.metrics[0], "bold"), plain(findings[each.metrics[0]].reason)
        )
    if table.row_count:
        show()
        show_table(table)
