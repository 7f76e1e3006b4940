"""A list for the rows of a log, which can be millions. All but the newest wait on disk."""

from __future__ import annotations

import pickle
import zlib
from itertools import chain, islice, repeat
from sys import intern
from typing import Any, Iterable, Iterator, Sequence, TypeVar, overload

from sweeper.large_tables.scratch import DiskBytes, store

CHUNK_ROWS = 500
_NAMES = ("kernel", "name")  # Fields whose texts are long, and repeat from chunk to chunk.

T = TypeVar("T")


class Spool(Sequence[T]):
    """A list that only grows, and can be looped over many times. A row must not change once in."""

    __slots__ = ("_chunks", "_newest", "_stored_rows", "_weight")

    def __init__(self, rows: Iterable[T] = ()) -> None:
        self._chunks: list[DiskBytes | bytes] = []
        self._stored_rows = 0
        self._newest: list[T] = []
        self._weight = 0
        self.extend(rows)

    def append(self, row: T, weight: int = 1) -> None:
        """Add a row. Give one that holds many values the `weight` of that many rows."""
        self._newest.append(row)
        self._weight += weight
        if self._weight >= CHUNK_ROWS:
            self.flush()

    def extend(self, rows: Iterable[T]) -> None:
        if isinstance(rows, Spool) and rows._chunks:
            self.flush()
            self._chunks += rows._chunks
            self._stored_rows += rows._stored_rows
            rows = rows._newest
        remaining = iter(rows)
        while more := list(islice(remaining, CHUNK_ROWS - self._weight)):
            self._newest += more
            self._weight += len(more)
            if self._weight >= CHUNK_ROWS:
                self.flush()

    def flush(self) -> None:
        """Move the newest rows to disk too. Many short spools would otherwise add up."""
        if self._newest:
            data = pickle.dumps(_by_column(self._newest), pickle.HIGHEST_PROTOCOL)
            self._chunks.append(store(zlib.compress(data, 1)))
            self._stored_rows += len(self._newest)
            self._newest, self._weight = [], 0

    def __len__(self) -> int:
        return self._stored_rows + len(self._newest)

    def __iter__(self) -> Iterator[T]:
        return chain(chain.from_iterable(map(_rows_in, self._chunks)), self._newest)

    def __reversed__(self) -> Iterator[T]:
        yield from reversed(self._newest)
        for chunk in reversed(self._chunks):
            yield from reversed(list(_rows_in(chunk)))

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        """Look up by position, which is slow: it reads all the rows before those asked for."""
        if isinstance(index, slice):
            return list(islice(self, *index.indices(len(self))))
        return next(islice(self, range(len(self))[index], None))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (Spool, list)):
            return NotImplemented
        return len(self) == len(other) and all(ours == theirs for ours, theirs in zip(self, other))

    def __repr__(self) -> str:
        return f"Spool({self[:20]}{' and more' if len(self) > 20 else ''})"


def _by_column(rows: Sequence[Any]) -> tuple[type | None, Sequence[Any]]:
    """Turn tuples of one kind into columns, which pickle faster and compress better."""
    kind = type(rows[0])
    is_table = issubclass(kind, tuple) and set(map(type, rows)) == {kind}
    if is_table and rows[0] and len(set(map(len, rows))) == 1:
        return kind, [_by_column(column) for column in zip(*rows)]
    return None, rows


def _by_row(kind: type | None, stored: Sequence[Any]) -> Iterable[Any]:
    if kind is None:
        return stored
    columns = [_by_row(*column) for column in stored]
    for at, field in enumerate(getattr(kind, "_fields", ())):
        if field in _NAMES and stored[at][0] is None:
            columns[at] = map(intern, columns[at])
    return map(tuple.__new__, repeat(kind), zip(*columns))


def _rows_in(chunk: DiskBytes | bytes) -> Iterable[Any]:
    return _by_row(*pickle.loads(zlib.decompress(bytes(chunk))))
