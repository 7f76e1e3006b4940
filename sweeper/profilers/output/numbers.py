"""Read numbers in any locale's spelling, and scale them without rounding noise."""

from __future__ import annotations

import re
from typing import Callable, Iterable

from sweeper.errors import InputError
from sweeper.profilers.output.units import COUNT, Unit
from sweeper.profilers.readings import Number

_MAX_CHARS = 64
_SPACES = " \u00a0\u202f\u2009'\u2019\u066c"  # Digit separators that are never a decimal mark.
_WITHOUT_SPACES = str.maketrans("", "", _SPACES)
_OTHER_MARK = {".": ",", ",": "."}
# Four locales of Taiwan group digits by four. They are rarer than a comma before four decimals.
_FOUR_AFTER_A_COMMA = re.compile(r"[-+]?[1-9]\d{0,3},\d{4}")
_AMBIGUOUS = re.compile(rf"[-+]?[1-9]\d{{0,2}}[.,]\d{{3}}|{_FOUR_AFTER_A_COMMA.pattern}")


def _spelling(mark: str) -> re.Pattern[str]:
    separator = f"[{_OTHER_MARK[mark]}{_SPACES}]"
    grouped = rf"[1-9]\d{{0,2}}(?:{separator}\d{{2,3}})*{separator}\d{{3}}"  # India groups by two.
    if mark == ".":
        grouped += r"|[1-9]\d{0,3}(?:,\d{4})+"
    return re.compile(rf"([-+]?)(\d+|{grouped})(?:[{mark}](\d+))?(?:[eE]([-+]?\d{{1,2}}))?")


_SPELLINGS = {mark: _spelling(mark) for mark in ".,"}


def mark_shown_by(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells prove, unless they prove neither or both."""
    proven, likeliest = set(), None
    for cell in cells:
        if len(cell) <= _MAX_CHARS and not cell.isdecimal():
            fits = [mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(cell)]
            if len(fits) == 1:
                proven.add(fits[0])
                if len(proven) > 1:
                    return None
            elif fits and _FOUR_AFTER_A_COMMA.fullmatch(cell):
                likeliest = ","
    return proven.pop() if proven else likeliest


class Numbers:
    """Reads one run's numbers.

    Most spell out their own format. For the rest, such as 6,336, `find_mark` is asked once.
    """

    def __init__(self, mark: str | None, find_mark: Callable[[], str | None] = lambda: None):
        if mark not in (None, ".", ","):
            raise InputError(f"{mark!r} is not a decimal mark.", "Give --decimal-mark . or ,")
        self._mark = mark
        self._find_mark = find_mark

    def read(self, text: str, unit: Unit = COUNT) -> Number | None:
        """The number in base units, or None if the text is not a number."""
        if len(text) > _MAX_CHARS:
            return None
        whole, point, fraction = text.partition(".")
        if whole.isdecimal() and (not point or (fraction.isdecimal() and len(fraction) != 3)):
            return _ratio(int(whole + fraction) * unit.times, 10 ** len(fraction) * unit.per)
        marks = [self._mark_for(text)] if _AMBIGUOUS.fullmatch(text) else [".", ","]
        for mark in marks:
            match = _SPELLINGS[mark].fullmatch(text)
            if match:
                sign, whole, fraction, exponent = match.groups("")
                whole = whole.replace(_OTHER_MARK[mark], "").translate(_WITHOUT_SPACES)
                shift = int(exponent or 0) - len(fraction)
                digits = int(sign + whole + fraction) * 10 ** max(shift, 0)
                return _ratio(digits * unit.times, 10 ** max(-shift, 0) * unit.per)
        return None

    def _mark_for(self, text: str) -> str:
        self._mark = self._mark or self._find_mark()
        if self._mark is None and _FOUR_AFTER_A_COMMA.fullmatch(text):
            return ","
        if self._mark is None:
            grouped, decimal = re.sub("[.,]", "", text), text.replace(",", ".")
            raise InputError(
                f"The number {text} may be {grouped} or a fraction ({decimal}), "
                "and nothing else in the log tells which.",
                "Say which sign starts the decimals: --decimal-mark . or --decimal-mark ,",
            )
        return self._mark


def _ratio(top: int, bottom: int) -> Number:
    """Divide integers, which rounds only once, so that 89728 ns prints as 8.9728e-05."""
    quotient, remainder = divmod(top, bottom)
    return top / bottom if remainder else quotient


def read_count(text: str) -> int | None:
    """Read a number of calls or launches, or an id. It is whole, so any separator groups digits."""
    if text.isdecimal() and len(text) <= _MAX_CHARS:
        return int(text)
    count = Numbers("," if "." in text else ".").read(text)
    return count if isinstance(count, int) and count >= 0 else None
