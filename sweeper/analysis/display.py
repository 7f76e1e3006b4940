"""Numbers and names as people read them, the same in the report and in the terminal."""

from __future__ import annotations

from sweeper.profilers.readings import Number

_BINARY_PREFIXES = ("", "Ki", "Mi", "Gi", "Ti", "Pi")
_DECIMAL_PREFIXES = ("", "k", "M", "G")
_FRACTIONS_OF_A_SECOND = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))


def amount(value: Number | str, unit: str = "") -> str:
    """A value in base units, scaled and rounded. A whole count keeps every digit."""
    if isinstance(value, str):
        return value
    if unit == "s":
        return duration(value)
    if unit == "%":
        return f"{_digits(value)}%"
    if unit == "level":
        return f"{_digits(value)} of 10"
    if unit in ("B", "B/s"):
        return _prefixed(value, unit, 1024, _BINARY_PREFIXES)
    if unit == "Hz":
        return _prefixed(value, unit, 1000, _DECIMAL_PREFIXES)
    return _digits(value)


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60:,} h {minutes % 60} min"
    if minutes >= 2:
        return f"{minutes} min {rest} s"
    for unit, size in _FRACTIONS_OF_A_SECOND:
        if abs(seconds) >= size:
            return f"{_digits(seconds / size)} {unit}"
    return f"{_digits(seconds * 1e9)} ns" if seconds else "0 s"


def share(part: float, whole: float) -> str:
    fraction = part / whole if whole else 0.0
    return "<0.1%" if 0 < fraction < 0.0005 else f"{fraction:.1%}"


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _prefixed(value: Number, unit: str, step: int, prefixes: tuple[str, ...]) -> str:
    power = sum(abs(value) >= step**each for each in range(1, len(prefixes)))
    return f"{_digits(value / step**power)} {prefixes[power]}{unit}"


def _digits(value: Number) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.0f}" if abs(value) >= 999.95 else f"{value:.4g}"
