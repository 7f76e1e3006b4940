"""Average values over launches, and number launches across processes."""

from __future__ import annotations

import math
from decimal import Context, Decimal
from operator import attrgetter
from typing import Callable, Hashable, Iterable, Iterator, Sequence

from sweeper.large_tables.kernel_counts import KernelCounts
from sweeper.large_tables.order import grouped
from sweeper.large_tables.spool import Spool
from sweeper.profilers.readings import Number, Value

MEANS_AT_ONCE = 20_000

_MOST_WORDS = 200
_EXACT = Context(prec=60)
_SUBJECT = attrgetter("device", "kernel", "metric")
_SUBJECT_AND_SHAPE = attrgetter("device", "kernel", "metric", "grid", "block")


def means(values: Sequence[Value]) -> Iterator[Value]:
    """Average the values of each device, kernel and metric, in the order of their first ones."""
    return map(_without_shape, _means(values, _SUBJECT))


def means_by_shape(values: Sequence[Value]) -> Iterator[Value]:
    """Average as `means` does, but keep each shape of a kernel apart."""
    return _means(values, _SUBJECT_AND_SHAPE)


def renumbered(values: Iterable[Value]) -> Iterator[Value]:
    """Count launches on from one process to the next, so that no two share a number."""
    seen: KernelCounts[tuple[str, str], str] = KernelCounts()
    for value in values:
        launch = seen.add((value.device, value.kernel), value.metric, at_least=value.launch or 0)
        yield value if value.launch in (None, launch) else value._replace(launch=launch)


def mean_of(group: Iterable[Value]) -> Value:
    """Average values, each weighed by its launches. A mean that stands alone stays as printed."""
    values = iter(group)
    mean = _Mean(next(values))
    for value in values:
        mean.add(value)
    return mean.result()


def _means(values: Sequence[Value], subject: Callable[[Value], Hashable]) -> Iterator[Value]:
    """Average the first MEANS_AT_ONCE subjects in memory, and the rest by sorting them on disk."""
    with_words = {value.metric for value in values if isinstance(value.value, str)}
    first: dict[Hashable, _Mean] = {}
    others: Spool[Value] = Spool()
    for value in values:
        if mean := first.get(subject(value)):
            mean.add(value)
        elif len(first) < MEANS_AT_ONCE:
            first[subject(value)] = _Mean(value, value.metric in with_words)
        else:
            others.append(value)
    yield from map(_Mean.result, first.values())
    first.clear()
    yield from map(mean_of, grouped(others, subject))


def _without_shape(value: Value) -> Value:
    return value._replace(grid="", block="") if value.grid or value.block else value


class _Mean:
    """Adds values up as they come. If one of them is a word, the result lists them instead."""

    __slots__ = ("_first", "_has_word", "_high", "_launches", "_low", "_texts", "_total")

    def __init__(self, first: Value, may_have_words: bool = True) -> None:
        self._first = first
        self._texts: dict[str, None] | None = {} if may_have_words else None
        self._launches = 0  # Most values stand alone, so the sums begin only when they are needed.

    def add(self, value: Value) -> None:
        if not self._launches:
            self._begin()
        if value.grid != self._first.grid or value.block != self._first.block:
            self._first = _without_shape(self._first)
        if value.flag and not self._first.flag:
            self._first = self._first._replace(flag=value.flag)
        self._take(value)

    def result(self) -> Value:
        if not self._launches:
            if self._first.launch is None:
                return self._first
            self._begin()
        merged = self._first._replace(launch=None, min=None, max=None, invocations=self._launches)
        if self._has_word:
            return merged._replace(value=" | ".join(self._texts or ()))
        exact = _EXACT.divide(self._total, self._launches)
        mean = int(exact) if exact == int(exact) else float(exact)
        return merged._replace(value=mean, min=self._low, max=self._high)

    def _begin(self) -> None:
        self._total = Decimal()
        self._low: Number = math.inf
        self._high: Number = -math.inf
        self._has_word = False
        self._take(self._first)

    def _take(self, value: Value) -> None:
        amount, launches = value.value, value.invocations or 1
        text = str(amount)
        self._launches += launches
        if self._texts is not None and text not in self._texts:
            self._texts[text if len(self._texts) < _MOST_WORDS else "..."] = None
        if isinstance(amount, str):
            self._has_word = True
            return
        # In decimal, so that the mean of 0.1, 0.1 and 0.1 is 0.1.
        self._total = _EXACT.fma(Decimal(text), launches, self._total)
        for bound in (value.min, amount, value.max):
            if bound is not None:
                if bound < self._low:
                    self._low = bound
                if bound > self._high:
                    self._high = bound
