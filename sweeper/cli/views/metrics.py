"""A catalog's entries, a line each."""

from __future__ import annotations

import sys

from sweeper.cli.views.terminal import plain, show, stdout, tell
from sweeper.data.catalogs import Listed
from sweeper.data.hazards import REPORTED_FREEZES, is_instrumented
from sweeper.planning.search import near_matches
from sweeper.profilers.base import Profiler
from sweeper.profilers.registry import equivalents_of


def show_entries(entries: list[Listed], profiler: Profiler) -> None:
    width = min(max((len(entry.name) for entry in entries), default=0), 60)
    console = stdout()
    for entry in entries:
        formulas = equivalents_of(entry.name) if profiler.uses_gpu else {}
        remarks = [entry.description]
        if entry.name in REPORTED_FREEZES:
            remarks.append("reported to freeze a TX2")
        if profiler.uses_gpu and is_instrumented(entry.name):
            remarks.append("instrumented")
        remarks += [f"{name}: {formula.text}" for name, formula in formulas.items()]
        about = "; ".join(filter(None, remarks))
        line = plain(f"{entry.name:<{width}}  {entry.kind:<6}  {entry.unit:<5}  {about}".rstrip())
        if sys.stdout.isatty():
            line.stylize("bold", 0, len(entry.name))
            console.print(line, soft_wrap=True)
        else:
            print(line.plain)
    sys.stdout.flush()  # In a log of both streams, the count follows the list.


def show_hint(profiler: Profiler, name: str, has_matches: bool) -> None:
    formula = profiler.equivalent(name)
    if formula and name not in profiler.catalog and profiler.offered_name(name):
        show(f"{name}  is {profiler.replaces}'s name for {formula.text}, and a sweep accepts it")
    elif not has_matches and (near := near_matches(name, profiler)):
        tell(f"Near matches: {', '.join(near)}")
