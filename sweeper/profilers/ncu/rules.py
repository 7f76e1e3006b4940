"""The results of ncu's own rules, which its details page prints between the metrics."""

from __future__ import annotations

import re
from functools import partial
from typing import NamedTuple

from sweeper.profilers.output.cells import Header

_START = re.compile(r"\s*(INF|OPT|WRN|ERR) +(.*)")
_SPEEDUP = re.compile(r"(?:Est\.|Estimated) (Local )?Speedup: ([\d.,]+)%\s*")


class PrintedRule(NamedTuple):
    """A rule's result as printed, without its launch: the last fields of a `RuleResult`."""

    section: str
    name: str
    kind: str
    text: str
    speedup_percent: float | None = None
    speedup_scope: str = ""

    def continued(self, line: str) -> PrintedRule:
        return self._replace(text=f"{self.text} {line.strip()}".strip())


def rule_in_row(header: Header, cells: list[str]) -> PrintedRule | None:
    """Read a rule's result from a CSV row. None for the row of a metric."""
    cell = partial(header.cell, cells)
    if not (cell("rule name") or cell("rule description")):
        return None
    described = map(cell, ("section name", "rule name", "rule type", "rule description"))
    section, name, kind, text = described
    speedup = _percent(cell("estimated speedup"))
    return PrintedRule(section, name, kind, text, speedup, cell("estimated speedup type"))


def rule_in_line(line: str, section: str) -> PrintedRule | None:
    """Read the first line of a rule's result on a text page.

    The lines below go on with its text.
    """
    start = _START.match(line)
    if not start:
        return None
    kind, text = start.groups()
    speedup = _SPEEDUP.match(text)
    if not speedup:
        return PrintedRule(section, "", kind, text)
    scope = "local" if speedup[1] else "global"
    return PrintedRule(section, "", kind, text[speedup.end() :], _percent(speedup[2]), scope)


def _percent(cell: str) -> float | None:
    """Read a percentage. It is never over 100, so a comma can only be a decimal mark."""
    return float(cell.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", cell) else None
