"""How a lab stands: at its end, and for `sweeper status`."""

from __future__ import annotations

import json
import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Dict, List, Mapping, Sequence

from rich.table import Table

from sweeper.campaign.description import Member, Task
from sweeper.campaign.directory import LabDirectory, Part, read_description, sweeps_of
from sweeper.campaign.shared_lists import read_list, suspects
from sweeper.cli.commands.status import document_of
from sweeper.cli.views.progress import shown
from sweeper.cli.views.terminal import VERDICT_STYLES, plain, show, stdout
from sweeper.journal.directory import SweepDirectory
from sweeper.journal.history import History
from sweeper.journal.journal import read_history
from sweeper.journal.lock import is_locked
from sweeper.model.verdict import Verdict
from sweeper.text.words import counted

if TYPE_CHECKING:
    from sweeper.campaign.tables import Results

Document = Dict[str, Any]
_GRAVEST_FIRST = ("running", "cut off", "interrupted", "failed", "stopped", "finished")
_FAILURES = (Verdict.FREEZE, Verdict.TIMEOUT, Verdict.ERROR, Verdict.FLAKY)
_NAMES_IN_A_LINE = 8


def show_status(path: Path, as_json: bool) -> None:
    sweeps, plans = [], []
    for member, task, folder in sweeps_of(read_description(path), path):
        # The run that makes the journals may not have got that far.
        history = read_history(folder) if SweepDirectory(folder).journal.exists() else History()
        sweeps.append(_describe(member, task, folder if history.sweep_id else path, history))
        plans.append(history.plan)
    counts = _totals(sweeps)
    for name in {plan.share_of for plan in plans} - {""}:
        taken = {metric for plan in plans if plan.share_of == name for metric in plan.metrics}
        counts[Verdict.PENDING.value] += len(set(read_list(path, name).metrics) - taken)
    state = "running" if is_locked(path) else _state(sweeps)
    state = "cut off" if state == "finished" and counts[Verdict.PENDING.value] else state
    if as_json:
        lab = {"directory": str(path), "state": state, "counts": counts, "sweeps": sweeps}
        print(json.dumps(lab, indent=2))
        return
    show(f"{path}: {state}; {_in_words(counts)}", "bold")
    _show_sweeps(sweeps)
    stopped = (each for each in sweeps if each["state"] in ("failed", "stopped"))
    for line in dict.fromkeys(f"{each['name']}: {each['reason']}" for each in stopped):
        show(line, "red")
    if state not in ("running", "finished"):
        show(f"\nTo go on: sweeper resume {shlex.quote(str(path))}")


def show_summary(directory: LabDirectory, results: Results) -> None:
    sweeps = _describe_parts(directory.parts)
    kind = "Simulated lab" if all(each["simulated"] for each in sweeps) else "Lab"
    attempts, resets = (sum(each[key] for each in sweeps) for key in ("attempts", "resets"))
    show()
    show(
        f"{kind} {_state(sweeps)}: {counted(results.tables.values, 'value')} from "
        f"{counted(attempts, 'attempt')}, with {counted(resets, 'reset')}",
        "bold",
    )
    _show_sweeps(sweeps)
    show()
    for name, file in (
        ("Values", "dataset.csv"),
        ("Verdicts", "verdicts.csv"),
        ("Matrix", results.matrix.name),
    ):
        show(f"{name:<10}{shown(directory.path / file)}")
    show(f"{'Reports':<10}{shown(directory.path)}/boards/*/*/report.html")


def in_brief(parts: Sequence[Part]) -> str:
    sweeps = _describe_parts(parts)
    finished = sum(each["state"] == "finished" for each in sweeps)
    return f"{finished} of {counted(len(sweeps), 'sweep')} finished: {_in_words(_totals(sweeps))}"


def _describe_parts(parts: Sequence[Part]) -> List[Document]:
    return [_describe(p.member, p.task, p.journal.directory.path, p.history) for p in parts]


def _describe(member: Member, task: Task, folder: Path, history: History) -> Document:
    document = document_of(folder, history)
    is_cut_short = history.stop and (history.open_attempt or history.recovery.wedge)
    return {
        "name": member.name,
        "workload_name": task.workload,
        **document,
        "shared_list": history.plan.share_of,
        "suspects": suspects(history) if is_cut_short else [],
    }


def _state(sweeps: Sequence[Document]) -> str:
    return min((str(each["state"]) for each in sweeps), key=_GRAVEST_FIRST.index)


def _totals(sweeps: Sequence[Document]) -> Dict[str, int]:
    return {v.value: sum(each["counts"][v.value] for each in sweeps) for v in Verdict}


def _in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {name}" for name, n in counts.items() if n) or "no metrics"


def _show_sweeps(sweeps: Sequence[Document]) -> None:
    table = Table.grid(padding=(0, 2))
    for _ in range(5):
        table.add_column(overflow="fold")
    for each in sweeps:
        tally = _in_words(each["counts"]) if each["board"] else "not begun"
        cells = (each["workload_name"], f"{each['board']} {each['l4t']}", each["state"], tally)
        table.add_row(plain(each["name"], "bold"), *map(plain, cells))
    stdout().print(table)
    sharers = Counter(each["shared_list"] for each in sweeps)
    for each in sweeps:
        for remark, style in _remarks(each, is_alone=sharers[each["shared_list"]] == 1).items():
            show(f"{each['name']}, {each['workload_name']}: {remark}", style)


def _remarks(sweep: Document, is_alone: bool) -> Dict[str, str]:
    """With their styles."""
    remarks = {}
    for verdict in _FAILURES:
        if metrics := [metric for metric, got in sweep["verdicts"].items() if got == verdict.value]:
            remarks[f"{verdict.value}: {_names(metrics)}"] = VERDICT_STYLES[verdict]
    if sweep["suspects"]:
        remarks[f"the board was lost with {_names(sweep['suspects'])}"] = "bold red"
    if sweep["state"] == "running" and sweep["current"]:
        remarks[f"now: {_names(sweep['current'])}"] = ""
    if sweep["shared_list"] and is_alone and sweep["state"] == "finished":
        remarks["had its list alone: no other board matched it"] = "dim"
    return remarks


def _names(metrics: Sequence[str]) -> str:
    more = len(metrics) - _NAMES_IN_A_LINE
    return ", ".join(metrics[:_NAMES_IN_A_LINE]) + (f" and {more:,} more" if more > 0 else "")
