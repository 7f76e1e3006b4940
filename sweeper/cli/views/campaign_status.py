"""How a campaign's sweeps stand, for `sweeper status` and at its end."""

from __future__ import annotations

from collections import Counter
from typing import Callable, Iterator, Sequence

from rich.table import Table

from sweeper.campaign.status import CampaignStatus, PartStatus
from sweeper.cli.views.summary import activity, show_next_step, times
from sweeper.cli.views.terminal import VERDICT_STYLES, plain, show, show_table
from sweeper.journal.records import State
from sweeper.model.verdict import Verdict, severity
from sweeper.results.experiments import in_words as setting_in_words
from sweeper.results.status import in_words
from sweeper.text.words import some_of

_NAMES_IN_A_LINE = 8
_MOST_ROWS = 24  # With more settings than this, each workload gets one row.

Parts = Sequence[PartStatus]


def show_campaign_status(campaign: CampaignStatus) -> None:
    progress = in_words(campaign.counts) if campaign.is_lab else campaign.in_brief
    show(f"{campaign.path}: {campaign.state}; {progress}", "bold")
    show(times(campaign))
    show_sweeps(campaign)
    salvaged = dict.fromkeys(metric for part in campaign.parts for metric in part.status.salvaged)
    if salvaged:
        show(f"Salvaged: {some_of(list(salvaged), _NAMES_IN_A_LINE)}", "green")
    stopped = [
        each for each in campaign.parts if each.status.state in (State.FAILED, State.STOPPED)
    ]
    for (board, reason), parts in _grouped(stopped, lambda p: (p.name, p.status.reason)).items():
        show(f"{board if campaign.is_lab else _title(parts[0])}: {reason}", "red")
    if campaign.teardown_due_on and not campaign.is_running:
        boards = some_of(campaign.teardown_due_on, _NAMES_IN_A_LINE)
        show(f"The teardown is still due on {boards}. `sweeper resume` runs it.", "yellow")
    show_next_step(campaign.state, campaign.path)


def show_campaign_status_line(campaign: CampaignStatus) -> None:
    doing = [
        f"{part.name if campaign.is_lab else _title(part)}, {said}"
        for part in campaign.parts
        if (said := _activity(part))
    ]
    heading = f"{campaign.path}: {campaign.state}"
    show("; ".join([heading, campaign.in_brief, times(campaign), *doing]))


def show_sweeps(campaign: CampaignStatus) -> None:
    """Print a row for each setting, with its repeats together, and then what went wrong."""
    by_workload = _grouped(campaign.parts, lambda part: (part.name, part.workload_name))
    rows = _grouped(campaign.parts, lambda part: (part.name, _title(part)))
    if len(rows) > _MOST_ROWS:
        rows = by_workload
    table = Table.grid(padding=(0, 2))
    for _ in range(5 if campaign.is_lab else 3):
        table.add_column(overflow="fold")
    for (board, title), parts in rows.items():
        state, counts = plain(_states(parts)), plain(_counts(parts))
        if campaign.is_lab:
            kind = plain(f"{parts[0].status.board} {parts[0].status.l4t}")
            table.add_row(plain(board, "bold"), plain(title), kind, state, counts)
        else:
            table.add_row(plain(title, "bold"), state, counts)
    show_table(table)
    sharers = Counter(part.shared_list for part in campaign.parts)
    for (board, workload), parts in by_workload.items():
        where = f"{board}, {workload}" if campaign.is_lab else workload
        for remark, style in _remarks(parts, sharers):
            show(f"{where}: {remark}", style)


def _grouped(
    parts: Parts, key: Callable[[PartStatus], tuple[str, str]]
) -> dict[tuple[str, str], list[PartStatus]]:
    groups: dict[tuple[str, str], list[PartStatus]] = {}
    for part in parts:
        groups.setdefault(key(part), []).append(part)
    return groups


def _title(part: PartStatus) -> str:
    return f"{part.workload_name} {setting_in_words(part.setting.items())}".strip()


def _states(parts: Parts) -> str:
    if len(parts) == 1:
        return parts[0].status.state
    return in_words(Counter(part.status.state for part in parts))


def _counts(parts: Parts) -> str:
    if not any(part.status.board for part in parts):
        return "not begun"
    names = parts[0].status.counts
    counts = {name: sum(part.status.counts[name] for part in parts) for name in names}
    return in_words(counts) if any(counts.values()) else ""


def _remarks(parts: Parts, sharers: Counter[str]) -> Iterator[tuple[str, str]]:
    """Give what is worth saying about one workload on one board, each remark with its style."""
    found = dict.fromkeys(pair for part in parts for pair in part.status.verdicts.items())
    for verdict in sorted(Verdict, key=severity, reverse=True):
        metrics = [metric for metric, got in found if got == verdict]
        if metrics and verdict.is_failure:
            yield f"{verdict.value}: {some_of(metrics, _NAMES_IN_A_LINE)}", VERDICT_STYLES[verdict]
    if any(part.status.salvage and part.status.state != State.FINISHED for part in parts):
        yield "salvage comes last, and is still to finish", "dim"
    for part in parts:
        if part.suspects:
            yield f"the board was lost with {some_of(part.suspects, _NAMES_IN_A_LINE)}", "bold red"
        if doing := _activity(part):
            if part.repeat:
                doing = f"{setting_in_words(part.setting.items())} #{part.repeat}, {doing}".strip()
            yield doing, ""
    finished = (part for part in parts if part.status.state == State.FINISHED)
    if any(part.shared_list and sharers[part.shared_list] == 1 for part in finished):
        yield "had its list alone: no other board matched it", "dim"


def _activity(part: PartStatus) -> str:
    metrics = some_of(part.status.current, _NAMES_IN_A_LINE)
    return activity(part.status, metrics or "a run without metrics")
