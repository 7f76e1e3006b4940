"""Sort and group more rows than fit in memory."""

from __future__ import annotations

import heapq
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, Callable, Hashable, Iterable, Iterator, TypeVar

from sweeper.large_tables.spool import Spool

SORTED_AT_ONCE = 25_000

T = TypeVar("T")


def in_order(rows: Iterable[T], key: Callable[[T], Any] | None = None) -> Iterator[T]:
    """Sort as `sorted` does, and as stably, with no more than SORTED_AT_ONCE rows in memory."""
    remaining = iter(rows)
    parts: list[Iterable[Any]] = []
    while True:
        part: list[Any] = list(islice(remaining, SORTED_AT_ONCE))
        part.sort(key=key)
        if len(part) < SORTED_AT_ONCE and not parts:
            return iter(part)
        if not part:
            return heapq.merge(*parts, key=key)
        parts.append(Spool(part))
        part.clear()


def grouped(rows: Spool[T], key: Callable[[T], Hashable]) -> Iterator[Iterator[T]]:
    """Group rows by key, in the order in which the keys first appear.

    As with `itertools.groupby`, use up each group before taking the next.
    """
    together = _brought_together(rows, key) if _may_be_scattered(rows, key) else rows
    return map(itemgetter(1), groupby(together, key))


def _may_be_scattered(rows: Spool[T], key: Callable[[T], Hashable]) -> bool:
    """Whether some key's rows may lie apart. If not, grouping needs no sort."""
    previous = None
    for code in in_order(hash(each) for each, _ in groupby(rows, key)):
        if code == previous:
            return True
        previous = code
    return False


def _brought_together(rows: Spool[T], key: Callable[[T], Hashable]) -> Iterator[T]:
    """Sort the rows by the place at which their key first appears."""

    def with_first_places() -> Iterator[tuple[int, T]]:
        # Hashes can be sorted where keys cannot. The rare keys that share one are told apart here.
        coded = ((hash(key(row)), place, row) for place, row in enumerate(rows))
        for _, alike in groupby(in_order(coded, itemgetter(0)), itemgetter(0)):
            first_places: dict[Hashable, int] = {}
            for _, place, row in alike:
                yield first_places.setdefault(key(row), place), row

    return map(itemgetter(1), in_order(with_first_places(), itemgetter(0)))
