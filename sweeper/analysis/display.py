"""Numbers as people read them, the same in the report and in the terminal."""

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
    if unit in ("W", "J"):
        return f"{_digits(value)} {unit}"
    if unit == "level":
        return f"{_digits(value)} of 10"
    if unit in ("B", "B/s", "Hz"):
        size, prefixed = scale_for(abs(value), unit)
        return f"{_digits(value / size)} {prefixed}"
    return _digits(value)


def unit_beside(unit: str) -> str:
    """The unit, unless `amount` writes one of its own."""
    return unit if amount(1, unit) == amount(1) else ""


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


def percent(spread: float) -> str:
    """'2.5%', '34%'. A range around a median of 0 is infinite."""
    if spread >= 10:
        return "over 1,000%"
    return f"{spread:.1%}" if 0 < spread < 0.1 else f"{spread:.0%}"


def scale_for(largest: Number, unit: str) -> tuple[float, str]:
    """One unit for many values: what to divide them by, and its name."""
    if unit == "s":
        fitting = ((size, name) for name, size in _FRACTIONS_OF_A_SECOND if largest >= size)
        return next(fitting, (1, unit))
    if unit in ("B", "B/s"):
        return _prefix_for(largest, unit, 1024, _BINARY_PREFIXES)
    if unit == "Hz":
        return _prefix_for(largest, unit, 1000, _DECIMAL_PREFIXES)
    return 1, unit


def _prefix_for(size: Number, unit: str, step: int, prefixes: tuple[str, ...]) -> tuple[int, str]:
    power = sum(size >= step**each for each in range(1, len(prefixes)))
    return step**power, prefixes[power] + unit


def _digits(value: Number) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.0f}" if abs(value) >= 999.95 else f"{value:.4g}"
