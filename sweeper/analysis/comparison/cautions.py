"""What differs between two experiments besides their values, and may explain a change."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterable, Iterator

from sweeper.analysis.comparison.changes import Change
from sweeper.analysis.comparison.samples import Samples
from sweeper.analysis.display import amount
from sweeper.model.attempt import power_modes_in
from sweeper.results.experiments import in_words

_CLOCK_DRIFT_PERCENT = 5


def cautions(old: Samples, new: Samples, changes: Iterable[Change]) -> list[str]:
    found = [*_origin_cautions(old, new), *_detail_cautions(old, new), *_limit_cautions(old, new)]
    return found + _clock_cautions(changes)


def _origin_cautions(old: Samples, new: Samples) -> Iterator[str]:
    one, other = old.experiment, new.experiment
    if old.sweeps & new.sweeps:
        yield "OLD and NEW share a sweep, so its values are compared with themselves."
    if old.is_simulated != new.is_simulated:
        yield "One board is simulated and the other is not, so the changes mean nothing."
    if one.board != other.board:
        yield _differs("board", one.board, other.board)
    if one.profiler != other.profiler:
        difference = _differs("profiler", one.profiler, other.profiler)
        yield f"{difference} They treat clocks and caches differently, which moves times and rates."
    if one.setting != other.setting:
        yield _differs("setting", in_words(one.setting), in_words(other.setting))


def _detail_cautions(old: Samples, new: Samples) -> Iterator[str]:
    """Name the details that differ, except the command and files, which are meant to change."""
    one, other = dict(old.experiment.details), dict(new.experiment.details)
    if not (one and other):  # An import tells no details.
        return
    for name in sorted(one.keys() | other.keys()):
        if name != "command" and not name.startswith("file.") and one.get(name) != other.get(name):
            yield _differs(f"value of {name}", one.get(name, ""), other.get(name, ""))


def _limit_cautions(old: Samples, new: Samples) -> Iterator[str]:
    """Name the power modes and clock limits that vary, also within a side, if both tell them."""
    ones, others = _limits(old, beside=new), _limits(new, beside=old)
    for name, one in ones.items():
        other = others.get(name)
        if one and other and len(one | other) > 1:
            yield _differs(name, " and ".join(sorted(one)), " and ".join(sorted(other)))


def _limits(side: Samples, beside: Samples) -> dict[str, set[str]]:
    limits: dict[str, set[str]] = defaultdict(set)
    limits["power mode"].update(power_modes_in(side.conditions, beside.conditions))
    for told in side.conditions:
        if "gpu_min_hz" in told and "gpu_max_hz" in told:
            limits["GPU's clock range"].add(_range(told["gpu_min_hz"], told["gpu_max_hz"]))
        if "cpu_min_khz" in told and "cpu_max_khz" in told:
            bounds = (1000 * told["cpu_min_khz"], 1000 * told["cpu_max_khz"])
            limits["CPU's clock range"].add(_range(*bounds))
    return limits


def _range(low_hz: int, high_hz: int) -> str:
    return " to ".join(dict.fromkeys(amount(each, "Hz") for each in (low_hz, high_hz)))


def _clock_cautions(changes: Iterable[Change]) -> list[str]:
    """Name a clock that ncu measured and that has moved. An import tells no clock limits."""
    clocks = [change for change in changes if change.unit == "Hz" and change.stands_out]
    most = max(clocks, key=lambda change: abs(change.percent), default=None)
    if not most or abs(most.percent) <= _CLOCK_DRIFT_PERCENT:
        return []
    return [_differs(f"clock ({most.metric})", amount(most.old, "Hz"), amount(most.new, "Hz"))]


def _differs(what: str, old: str, new: str) -> str:
    return f"The {what} differs: {old or 'none'} in OLD, {new or 'none'} in NEW."
