"""A range of launch numbers as a regular expression, as the profilers' filters take it."""

from __future__ import annotations


def launch_pattern(first: int, count: int | None) -> str:
    """Match `count` numbers from `first` on, or with no count all of them.

    The pattern is empty if it would match every number.
    """
    if count == 1:
        return str(first)
    if first == 1 and not count:
        return ""
    digits = len(str(first))
    last = first + count - 1 if count else 10**digits - 1
    choices = []
    while first <= last:
        size = 1  # Of the largest blocks, such as 1200 to 1299, that begin here and fit.
        while first % (size * 10) == 0 and first + size * 10 - 1 <= last:
            size *= 10
        stem, low = divmod(first // size, 10)
        high = min(9, low + (last + 1 - first) // size - 1)
        digit = str(low) if low == high else f"[{low}-{high}]"
        choices.append(f"{stem or ''}{digit}{'.' * (len(str(size)) - 1)}")
        first += (high - low + 1) * size
    if not count:
        choices.append("." * (digits + 1) + "+")
    return f"^({'|'.join(choices)})$"
