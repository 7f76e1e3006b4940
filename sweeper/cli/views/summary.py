"""How a sweep stands: what was collected, what failed and why."""

from __future__ import annotations

from collections import Counter
from itertools import groupby
from typing import Dict, Mapping

from rich.table import Table
from rich.text import Text

from sweeper.cli.views.terminal import VERDICT_STYLES, plain, show, show_table, stdout
from sweeper.journal.history import History
from sweeper.model.verdict import Finding, Verdict, worst_first
from sweeper.planning.combinations import combinations

_ROWS_FOR_A_VERDICT = 12
_WITHOUT_ROWS = (Verdict.OK, Verdict.PENDING)


def counts(findings: Mapping[str, Finding]) -> Dict[str, int]:
    tally = Counter(finding.verdict for finding in findings.values())
    return {verdict.value: tally[verdict] for verdict in Verdict}


def in_words(findings: Mapping[str, Finding]) -> str:
    parts = [f"{count:,} {name}" for name, count in counts(findings).items() if count]
    return ", ".join(parts) or "no metrics"


def show_verdicts(history: History, findings: Mapping[str, Finding]) -> None:
    tally = [
        (f"{n:,} {name}", VERDICT_STYLES[Verdict(name)])
        for name, n in counts(findings).items()
        if n
    ]
    if tally:
        stdout().print(Text("   ").join(Text(*each) for each in tally))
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
