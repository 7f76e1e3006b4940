"""Counts, durations and names as sentences give them."""

from __future__ import annotations

import math
from typing import Iterable, Sequence

# An estimate below the first number of a pair is rounded to a multiple of the second.
_STEPS_S = ((60, 1), (300, 10), (3 * 3600, 60), (math.inf, 600))


def counted(count: int, noun: str, plural: str = "") -> str:
    """Put a count before its noun: '1 reset', '6 resets'."""
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{count:,} {noun}"


def clipped(text: str, limit: int) -> str:
    """Cut a text to at most `limit` characters, of which an ellipsis is the last."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def format_duration(seconds: float) -> str:
    """Round a duration for people, in a form that `duration_s` reads: '1m30s'."""
    if seconds < 10:
        return f"{round(seconds, 1 if seconds >= 1 else 3):g}s"
    minutes, second = divmod(round(seconds), 60)
    hour, minute = divmod(minutes, 60)
    parts = ((hour, "h"), (minute, "m"), (0 if hour else second, "s"))
    return "".join(f"{number}{unit}" for number, unit in parts if number)


def roughly(seconds: float) -> str:
    """Format an estimate, with no more digits than it deserves: '40s', '12m', '17h30m'."""
    step_s = next(step for below, step in _STEPS_S if seconds < below)
    return format_duration(max(round(seconds / step_s), 1) * step_s)


def any_of(names: Iterable[str]) -> str:
    """Join names as 'a, b or c'."""
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last


def some_of(names: Sequence[str], most: int) -> str:
    """Join the first names, and count the rest: 'a, b and 5 more'."""
    shown, more = ", ".join(names[:most]), len(names) - most
    return f"{shown} and {more:,} more" if more > 0 else shown
